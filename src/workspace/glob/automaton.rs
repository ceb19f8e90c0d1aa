//! A glob as a nondeterministic automaton, which is built by adding to its end.

use std::collections::HashSet;

use super::char_set::CharSet;

pub type State = usize;

const START: State = 0;

pub struct Glob {
    /// For each state, the steps that lead on from it.
    steps: Vec<Vec<Step>>,
    /// The state in which a path has matched, and to which further steps are added.
    pub(super) end: State,
}

struct Step {
    /// A step without a set takes no character.
    takes: Option<CharSet>,
    to: State,
}

impl Glob {
    /// The glob that matches just `text`.
    pub fn literal(text: &str) -> Self {
        let mut glob = Self {
            steps: vec![Vec::new()],
            end: START,
        };
        glob.push_text(text);
        glob
    }

    /// Everything in the folders that this matches.
    pub fn and_below(mut self) -> Self {
        self.push_anything_below();
        self
    }

    /// Whether some path matches both.
    ///
    /// This walks the two automata side by side. Each pair of states is visited once, so no
    /// pattern can make it take exponential time.
    pub fn meets(&self, other: &Self) -> bool {
        let mut visited = HashSet::new();
        let mut pending = vec![(START, START)];
        while let Some((ours, theirs)) = pending.pop() {
            if ours == self.end && theirs == other.end {
                return true;
            }
            if !visited.insert((ours, theirs)) {
                continue;
            }
            // Either side may take a free step alone. A character must be taken by both.
            for their_step in &other.steps[theirs] {
                if their_step.takes.is_none() {
                    pending.push((ours, their_step.to));
                }
            }
            for our_step in &self.steps[ours] {
                let Some(our_set) = &our_step.takes else {
                    pending.push((our_step.to, theirs));
                    continue;
                };
                for their_step in &other.steps[theirs] {
                    if let Some(their_set) = &their_step.takes
                        && our_set.intersects(their_set)
                    {
                        pending.push((our_step.to, their_step.to));
                    }
                }
            }
        }
        false
    }

    pub(super) fn new_state(&mut self) -> State {
        self.steps.push(Vec::new());
        self.steps.len() - 1
    }

    pub(super) fn connect(&mut self, from: State, takes: Option<CharSet>, to: State) {
        self.steps[from].push(Step { takes, to });
    }

    fn push_step(&mut self, takes: Option<CharSet>) {
        let next = self.new_state();
        self.connect(self.end, takes, next);
        self.end = next;
    }

    pub(super) fn push_one_of(&mut self, set: CharSet) {
        self.push_step(Some(set));
    }

    pub(super) fn push_text(&mut self, text: &str) {
        for character in text.chars() {
            self.push_one_of(CharSet::only(character));
        }
    }

    pub(super) fn push_any_number_of(&mut self, set: CharSet) {
        // The loop gets a state of its own, or it would leak into other alternatives of a brace.
        self.push_step(None);
        self.connect(self.end, Some(set), self.end);
    }

    pub(super) fn push_anything_below(&mut self) {
        self.push_text("/");
        self.push_any_number_of(CharSet::any());
    }
}
