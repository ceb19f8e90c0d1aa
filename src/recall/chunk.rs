//! Some documents as the index keeps them: their texts, and apart from those what ranking needs.

use serde::{Deserialize, Serialize};

use super::document::{Document, Kind, Role};
use super::words::{self, Term};
use crate::error::{Error, Result};
use crate::store::cache;
use crate::text::time::Timestamp;

/// Raise the number whenever a layout changes, or a source would make other passages or terms.
pub const VERSION: &str = "recall 6";

/// A chunk is full at this many passages. Showing a result decodes its whole chunk.
pub const FULL_PASSAGES: usize = 600;

/// A term, the index of a passage, and how often that has it.
const POSTING_BYTES: usize = 7;

/// The part of a chunk that every query reads.
#[derive(Serialize, Deserialize)]
pub struct Terms<'a> {
    pub kind: Kind,
    pub passage_count: u32,
    /// The sum of its passages' lengths.
    pub length: u64,
    /// In ascending order of terms, so that they are searched as they lie.
    #[serde(with = "serde_bytes")]
    postings: &'a [u8],
    /// The [`Facts`], which are decoded only if some term is found.
    #[serde(with = "serde_bytes")]
    facts: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub struct Facts<'a> {
    /// The passages of all documents, in order.
    pub passages: Vec<PassageFacts>,
    /// The files of each document.
    #[serde(borrow)]
    pub files: Vec<Vec<&'a str>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PassageFacts {
    pub document: u16,
    pub role: Role,
    /// How many terms it has.
    pub length: u16,
    pub turn: u32,
    pub time: Option<Timestamp>,
}

pub struct Posting {
    pub passage: u16,
    pub count: u8,
}

/// A chunk that is ready to be written.
pub struct Sealed {
    /// Its source knows it by this, and need not make it again while that stays the same.
    pub hash: u64,
    pub terms: Vec<u8>,
    pub documents: Vec<u8>,
}

impl Sealed {
    /// Makes as many chunks as the documents need.
    pub fn all_of(kind: Kind, hash: u64, documents: Vec<Document>) -> Vec<Self> {
        let mut chunks = Vec::new();
        let mut open = Vec::new();
        let mut passage_count = 0;
        for document in documents.into_iter().flat_map(in_parts) {
            passage_count += document.passages.len();
            open.push(document);
            if passage_count >= FULL_PASSAGES {
                chunks.push(Self::of(kind, hash, &open));
                open.clear();
                passage_count = 0;
            }
        }
        if !open.is_empty() {
            chunks.push(Self::of(kind, hash, &open));
        }
        chunks
    }

    fn of(kind: Kind, hash: u64, documents: &[Document]) -> Self {
        let mut facts = Facts {
            passages: Vec::new(),
            files: Vec::new(),
        };
        // Each is a term above the index of its passage.
        let mut occurrences: Vec<u64> = Vec::new();
        let mut terms = Vec::new();
        for (index, document) in documents.iter().enumerate() {
            facts
                .files
                .push(document.files.iter().map(String::as_str).collect());
            for passage in &document.passages {
                terms.clear();
                words::add_terms(&passage.text, &mut terms);
                words::add_terms(&passage.context, &mut terms);
                let place = facts.passages.len() as u64;
                occurrences.extend(terms.iter().map(|&term| u64::from(term) << 16 | place));
                facts.passages.push(PassageFacts {
                    document: index as u16,
                    role: passage.role,
                    length: terms.len().try_into().unwrap_or(u16::MAX),
                    turn: passage.turn,
                    time: passage.time,
                });
            }
        }
        let terms = Terms {
            kind,
            passage_count: facts.passages.len() as u32,
            length: occurrences.len() as u64,
            postings: &postings_of(occurrences),
            facts: &encode(&facts),
        };
        Self {
            hash,
            terms: cache::seal(encode(&terms), VERSION),
            documents: cache::seal(compressed(&encode(&documents)), VERSION),
        }
    }
}

/// A document in parts that each fit a chunk. One without passages has none.
fn in_parts(mut document: Document) -> Vec<Document> {
    let mut passages = std::mem::take(&mut document.passages).into_iter();
    let mut parts = Vec::new();
    while passages.len() > 0 {
        let mut part = document.clone();
        part.passages = passages.by_ref().take(FULL_PASSAGES).collect();
        parts.push(part);
    }
    parts
}

fn postings_of(mut occurrences: Vec<u64>) -> Vec<u8> {
    occurrences.sort_unstable();
    let mut postings = Vec::new();
    for same in occurrences.chunk_by(|one, next| one == next) {
        // The highest byte comes first, so the bytes sort as the numbers do.
        postings.extend_from_slice(&same[0].to_be_bytes()[2..]);
        postings.push(same.len().try_into().unwrap_or(u8::MAX));
    }
    postings
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a chunk serializes")
}

/// The texts are most of the index, and few of them are ever read.
fn compressed(bytes: &[u8]) -> Vec<u8> {
    const QUICKEST_LEVEL: i32 = 1;
    zstd::bulk::compress(bytes, QUICKEST_LEVEL).expect("bytes in memory compress")
}

pub fn unseal_terms(sealed: &[u8]) -> Result<Terms<'_>> {
    decode(cache::unseal(sealed, VERSION).ok_or_else(damaged)?)
}

pub fn unseal_documents(sealed: &[u8]) -> Result<Vec<Document>> {
    let compressed = cache::unseal(sealed, VERSION).ok_or_else(damaged)?;
    decode(&zstd::decode_all(compressed).map_err(|cause| damaged().with_source(cause))?)
}

fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| damaged().with_source(cause))
}

pub fn damaged() -> Error {
    Error::new("recall's index is damaged")
}

impl<'a> Terms<'a> {
    pub fn postings_of(&self, term: Term) -> impl Iterator<Item = Posting> {
        let (all, _) = self.postings.as_chunks::<POSTING_BYTES>();
        let wanted = term.to_be_bytes();
        let start = all.partition_point(|posting| posting[..4] < wanted[..]);
        let same = all[start..]
            .iter()
            .take_while(move |posting| posting[..4] == wanted);
        same.map(|posting| Posting {
            passage: u16::from_be_bytes([posting[4], posting[5]]),
            count: posting[6],
        })
    }

    pub fn facts(&self) -> Result<Facts<'a>> {
        decode(self.facts)
    }
}
