//! Looking a ref up in `packed-refs`, which has a line `ID NAME` for each of maybe 200,000 refs.
//!
//! Git sorts the file and says so in its header, so a few small reads find a name. A file that an
//! old git or another program wrote has to be read whole, and then the answers are worth keeping.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Oid;
use crate::platform::FileId;

/// A stretch of the file that is this short is read rather than halved again.
const MAX_SCANNED_BYTES: u64 = 1024;
/// One read of this size nearly always has such a stretch, and the line that crosses its end.
const READ_BYTES: usize = 1280;
/// An unsorted file up to this size is read as quickly as a cache of it would be.
const MAX_UNCACHED_BYTES: u64 = 16 << 10;

/// Where the answers from a large unsorted file are kept for later processes.
pub trait RefCache {
    fn read(&self) -> Option<RefAnswers>;
    fn write(&self, answers: &RefAnswers);
}

/// What one version of the file says of the names that were asked for.
#[derive(Serialize, Deserialize)]
pub struct RefAnswers {
    version: FileVersion,
    by_name: HashMap<String, Option<Oid>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct FileVersion {
    id: FileId,
    length: u64,
    modified: SystemTime,
}

pub(super) enum PackedRefs<'a> {
    Sorted(SortedFile),
    Unsorted(UnsortedFile<'a>),
}

impl<'a> PackedRefs<'a> {
    pub fn open(path: &Path, cache: Option<&'a dyn RefCache>) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if says_sorted(&file)? {
            return Ok(Self::Sorted(SortedFile {
                file,
                length: metadata.len(),
                probes: HashMap::new(),
            }));
        }
        let version = FileVersion {
            id: FileId::of(&file, &metadata)?,
            length: metadata.len(),
            modified: metadata.modified()?,
        };
        Ok(Self::Unsorted(UnsortedFile::new(file, version, cache)))
    }

    pub fn find(&mut self, name: &str) -> io::Result<Option<Oid>> {
        match self {
            Self::Sorted(file) => file.find(name.as_bytes()),
            Self::Unsorted(file) => file.find(name),
        }
    }
}

fn says_sorted(file: &File) -> io::Result<bool> {
    let mut lines = LineReader::at(file, 0)?;
    let header = lines.next()?.unwrap_or_default();
    let mut words = header.split(|&byte| byte == b' ');
    Ok(header.starts_with(b"#") && words.any(|word| word == b"sorted"))
}

pub(super) struct SortedFile {
    file: File,
    length: u64,
    /// The first ref after each offset that was tried. All searches begin at the same offsets.
    probes: HashMap<u64, Option<Probe>>,
}

struct Probe {
    line_start: u64,
    name: Vec<u8>,
}

impl SortedFile {
    fn find(&mut self, name: &[u8]) -> io::Result<Option<Oid>> {
        // If the ref is there, its line begins in this range. So does a line at `low`.
        let mut low = 0;
        let mut high = self.length;
        while high.saturating_sub(low) > MAX_SCANNED_BYTES {
            let middle = low.midpoint(high);
            match self.probe(middle)? {
                Some(probe) if probe.name.as_slice() <= name => low = probe.line_start,
                _ => high = middle + 1,
            }
        }

        let mut lines = LineReader::at(&self.file, low)?;
        while lines.offset < high
            && let Some(line) = lines.next()?
        {
            if let Some(found) = RefLine::parse(line)
                && found.name == name
            {
                return Ok(found.oid());
            }
        }
        Ok(None)
    }

    fn probe(&mut self, offset: u64) -> io::Result<Option<&Probe>> {
        if !self.probes.contains_key(&offset) {
            let probe = first_ref_after(&self.file, offset)?;
            self.probes.insert(offset, probe);
        }
        Ok(self.probes[&offset].as_ref())
    }
}

fn first_ref_after(file: &File, offset: u64) -> io::Result<Option<Probe>> {
    let mut lines = LineReader::at(file, offset)?;
    // The offset lies somewhere in a line, whose rest is passed over.
    lines.next()?;
    loop {
        let line_start = lines.offset;
        let Some(line) = lines.next()? else {
            return Ok(None);
        };
        if let Some(found) = RefLine::parse(line) {
            let name = found.name.to_vec();
            return Ok(Some(Probe { line_start, name }));
        }
    }
}

pub(super) struct UnsortedFile<'a> {
    file: File,
    cache: Option<&'a dyn RefCache>,
    answers: RefAnswers,
    /// The file is read when the first name comes that has no answer yet.
    all_refs: Option<HashMap<Vec<u8>, Oid>>,
}

impl<'a> UnsortedFile<'a> {
    fn new(file: File, version: FileVersion, mut cache: Option<&'a dyn RefCache>) -> Self {
        if version.length <= MAX_UNCACHED_BYTES {
            cache = None;
        }
        let by_name = match cache.and_then(RefCache::read) {
            Some(answers) if answers.version == version => answers.by_name,
            _ => HashMap::new(),
        };
        Self {
            file,
            cache,
            answers: RefAnswers { version, by_name },
            all_refs: None,
        }
    }

    fn find(&mut self, name: &str) -> io::Result<Option<Oid>> {
        if let Some(answer) = self.answers.by_name.get(name) {
            return Ok(answer.clone());
        }
        let all_refs = match &self.all_refs {
            Some(refs) => refs,
            None => self.all_refs.insert(read_all(&self.file)?),
        };
        let answer = all_refs.get(name.as_bytes()).cloned();
        self.answers.by_name.insert(name.to_owned(), answer.clone());
        Ok(answer)
    }
}

impl Drop for UnsortedFile<'_> {
    fn drop(&mut self) {
        if let Some(cache) = self.cache
            && self.all_refs.is_some()
        {
            cache.write(&self.answers);
        }
    }
}

fn read_all(mut file: &File) -> io::Result<HashMap<Vec<u8>, Oid>> {
    file.rewind()?;
    let mut refs = HashMap::new();
    for line in BufReader::new(file).split(b'\n') {
        if let Some(found) = RefLine::parse(line?.trim_ascii_end())
            && let Some(oid) = found.oid()
        {
            refs.insert(found.name.to_vec(), oid);
        }
    }
    Ok(refs)
}

struct RefLine<'a> {
    digits: &'a [u8],
    name: &'a [u8],
}

impl<'a> RefLine<'a> {
    /// `None` for the header, and for a line `^ID`, which gives the commit of the tag above it.
    fn parse(line: &'a [u8]) -> Option<Self> {
        if line.starts_with(b"#") {
            return None;
        }
        let space = memchr::memchr(b' ', line)?;
        Some(Self {
            digits: &line[..space],
            name: &line[space + 1..],
        })
    }

    fn oid(&self) -> Option<Oid> {
        str::from_utf8(self.digits).ok()?.parse().ok()
    }
}

/// Reads lines from the middle of the file, and little beyond them.
struct LineReader<'a> {
    reader: BufReader<&'a File>,
    line: Vec<u8>,
    /// Where the next line begins.
    offset: u64,
}

impl<'a> LineReader<'a> {
    fn at(mut file: &'a File, offset: u64) -> io::Result<Self> {
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self {
            reader: BufReader::with_capacity(READ_BYTES, file),
            line: Vec::new(),
            offset,
        })
    }

    /// The next line, without its ending.
    fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let length = self.reader.read_until(b'\n', &mut self.line)?;
        if length == 0 {
            return Ok(None);
        }
        self.offset += length as u64;
        Ok(Some(self.line.trim_ascii_end()))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};
    use std::fs;

    use super::*;

    const SORTED: &str = "# pack-refs with: peeled fully-peeled sorted \n";
    const REFS: usize = 700;

    /// The names ascend with their numbers. Some are longer than a read.
    fn name(number: usize) -> String {
        let padding = if number % 97 == 5 { 3000 } else { number % 7 };
        format!("refs/tags/{number:04}{}", "x".repeat(padding))
    }

    fn oid(number: usize) -> Oid {
        format!("{number:040x}").parse().unwrap()
    }

    /// The lines of the refs with these numbers. Every third is followed by a peeled line.
    fn lines(numbers: impl Iterator<Item = usize>) -> String {
        let mut text = String::new();
        for number in numbers {
            text += &format!("{} {}\n", oid(number), name(number));
            if number % 3 == 0 {
                text += &format!("^{}\n", oid(number + 1));
            }
        }
        text
    }

    #[test]
    fn every_ref_is_found_and_no_other() {
        let even = (0..REFS).step_by(2);
        let sorted = format!("{SORTED}{}", lines(even.clone()));
        let files = [
            sorted.trim_end().to_owned(),
            sorted.replace('\n', "\r\n"),
            sorted,
            lines(even.clone()),
            format!("# pack-refs with: peeled \n{}", lines(even.rev())),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in files {
            fs::write(&file, text).unwrap();
            let mut refs = PackedRefs::open(file.path(), None).unwrap();
            for number in 0..REFS {
                let expected = (number % 2 == 0).then(|| oid(number));
                assert_eq!(refs.find(&name(number)).unwrap(), expected, "{number}");
            }
            for absent in ["refs/heads/a", "refs/tags/0", "refs/z"] {
                assert_eq!(refs.find(absent).unwrap(), None);
            }
        }
    }

    #[derive(Default)]
    struct CountingCache {
        bytes: RefCell<Vec<u8>>,
        writes: Cell<usize>,
    }

    impl RefCache for CountingCache {
        fn read(&self) -> Option<RefAnswers> {
            postcard::from_bytes(&self.bytes.borrow()).ok()
        }

        fn write(&self, answers: &RefAnswers) {
            self.bytes.replace(postcard::to_allocvec(answers).unwrap());
            self.writes.set(self.writes.get() + 1);
        }
    }

    #[test]
    fn an_unsorted_file_is_read_again_only_for_a_new_name_or_version() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = CountingCache::default();
        let find = |number| {
            let mut refs = PackedRefs::open(file.path(), Some(&cache)).unwrap();
            refs.find(&name(number)).unwrap()
        };
        fs::write(&file, lines(1..REFS)).unwrap();
        for _ in 0..2 {
            assert_eq!(find(0), None);
            assert_eq!(find(1), Some(oid(1)));
        }
        assert_eq!(cache.writes.get(), 2);

        fs::write(&file, lines(0..REFS)).unwrap();
        assert_eq!(find(0), Some(oid(0)));
    }
}
