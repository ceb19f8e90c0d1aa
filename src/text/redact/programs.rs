//! How programs take a password, where the name of the flag does not say that it is one.

/// A way in which a program is given a password.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// `-p password`, or `-ppassword`.
    Flag(&'static str),
    /// Only `-ppassword`. To `mysql`, the word after `-p` is the database.
    Attached(&'static str),
    /// `-u user:password`, with this character between the two.
    Pair(&'static str, char),
    /// `-b name=value`. Without an equals sign, the value names a file of cookies.
    Cookie(&'static str),
    /// Oracle's `user/password@database`.
    Logon,
    /// The last argument before any further flags.
    LastArgument,
    /// None at all, although it has flags such as `-p`.
    Never,
}

use Way::{Attached, Cookie, Flag, LastArgument, Logon, Never, Pair};

/// The ways of a program or a subcommand. This is asked of most words, so it is a `match`.
pub fn ways_of(program: &str) -> &'static [Way] {
    match program {
        "mysql" | "mysqldump" | "mysqladmin" | "mysqlimport" | "mysqlsh" | "mysqlcheck"
        | "mysqlpump" | "mysqlbinlog" | "mysqlslap" | "mysqlshow" | "mariadb" | "mariadb-dump"
        | "7z" | "7za" | "7zz" => &[Attached("-p")],
        "rar" | "unrar" => &[Attached("-p"), Attached("-hp")],
        // `login` is the subcommand of `docker`, `az`, `oc` and their like.
        "login" | "sshpass" | "mongo" | "mongosh" | "mongodump" | "mongorestore"
        | "mongoexport" | "mongoimport" | "cqlsh" | "cypher-shell" | "twine" | "couchbase-cli"
        | "rabbitmqadmin" | "beeline" | "useradd" | "usermod" | "evil-winrm" | "rdesktop" => {
            &[Flag("-p")]
        }
        "sqlcmd" | "bcp" | "osql" | "tsql" | "zip" | "unzip" | "ipmitool" | "mosquitto_pub"
        | "mosquitto_sub" => &[Flag("-P")],
        "isql" => &[Flag("-P"), LastArgument],
        "redis-cli" | "valkey-cli" | "keydb-cli" | "redis-benchmark" => &[Flag("-a")],
        "ldapsearch"
        | "ldapadd"
        | "ldapmodify"
        | "ldapdelete"
        | "ldapwhoami"
        | "add-generic-password"
        | "add-internet-password" => &[Flag("-w")],
        "ldappasswd" | "slappasswd" => &[Flag("-w"), Flag("-s")],
        "unlock-keychain" | "create-keychain" => &[Flag("-p")],
        "ssh-keygen" => &[Flag("-N"), Flag("-P")],
        "plink" | "pscp" | "putty" => &[Flag("-pw")],
        "snmpwalk" | "snmpget" | "snmpset" => &[Flag("-c"), Flag("-A"), Flag("-X")],
        "openssl" => &[Flag("-k"), Flag("-K"), Flag("-hmac")],
        "curl" => &[
            Pair("-u", ':'),
            Pair("--user", ':'),
            Pair("-U", ':'),
            Pair("--proxy-user", ':'),
            Cookie("-b"),
            Cookie("--cookie"),
        ],
        "http" | "https" | "xh" => &[Pair("-a", ':'), Pair("--auth", ':')],
        "etcdctl" => &[Pair("--user", ':')],
        "ab" => &[Pair("-A", ':')],
        "lftp" => &[Pair("-u", ',')],
        "smbclient" | "rpcclient" => &[Pair("-U", '%'), Pair("--user", '%')],
        "sqlplus" | "expdp" | "impdp" | "sqlldr" | "rman" => &[Logon],
        "htpasswd"
        | "mosquitto_passwd"
        | "wpa_passphrase"
        | "add_user"
        | "change_password"
        | "authenticate_user"
        | "net"
        | "mc"
        | "AUTH"
        | "unseal"
        | "add-authtoken"
        | "set-initial-password"
        | "ConvertTo-SecureString"
        | "mkpasswd"
        | "http-basic" => &[LastArgument],
        "mkdir" | "cp" | "grep" | "rg" | "git" | "cargo" | "pytest" | "ssh" | "scp" | "tsc"
        | "psql" | "pg_dump" | "ps" | "run" | "compose" | "logs" | "ag" => &[Never],
        _ => &[],
    }
}
