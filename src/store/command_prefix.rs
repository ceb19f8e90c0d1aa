//! Spelling the commands that messages suggest, so that they can be pasted as they are.

use std::path::Path;

use crate::text::safe;

/// The words that every suggested command needs in order to reach one store.
#[derive(Clone, Debug)]
pub struct CommandPrefix {
    /// The program, quoted for a shell.
    program: String,
    /// The flag that chooses the store, if the command would not find it by itself.
    store_flag: Option<String>,
}

impl Default for CommandPrefix {
    fn default() -> Self {
        Self {
            program: "ctxlog".to_owned(),
            store_flag: None,
        }
    }
}

impl CommandPrefix {
    pub fn set_program(&mut self, program: &str) {
        self.program = safe::shell_word(program).into_owned();
    }

    /// Makes commands use the store in the home folder.
    pub fn name_global(&mut self) {
        self.store_flag = Some("-global".to_owned());
    }

    /// Makes commands use the store in `dir`.
    pub fn name_dir(&mut self, dir: &Path) {
        let dir = dir.to_string_lossy();
        self.store_flag = Some(format!("--dir {}", safe::shell_word(&dir)));
    }

    /// The whole command line for `arguments`, which begin with the subcommand.
    pub fn command(&self, arguments: &str) -> String {
        let program = &self.program;
        match &self.store_flag {
            Some(flag) => format!("{program} {arguments} {flag}"),
            None => format!("{program} {arguments}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_its_store_last_and_quotes_paths() {
        let mut prefix = CommandPrefix::default();
        assert_eq!(prefix.command("jobs"), "ctxlog jobs");
        prefix.name_global();
        assert_eq!(prefix.command("jobs"), "ctxlog jobs -global");
        prefix.set_program("/my bin/ctxlog");
        prefix.name_dir(Path::new("/a b"));
        assert_eq!(prefix.command("jobs"), "'/my bin/ctxlog' jobs --dir '/a b'");
    }
}
