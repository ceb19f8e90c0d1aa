//! Which proxy the environment names for a URL, by curl's rules.

use std::net::IpAddr;

use super::UrlParts;
use crate::env::Env;

pub struct ProxyVariable<'a> {
    pub name: &'static str,
    pub url: &'a str,
}

pub fn for_url<'a>(url: &UrlParts, env: &'a Env) -> Option<ProxyVariable<'a>> {
    let exceptions = env.var("no_proxy").or(env.var("NO_PROXY"));
    if url.is_this_machine() || is_excepted(url, exceptions.unwrap_or_default()) {
        return None;
    }
    let names = if url.is_https {
        ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
    };
    names.into_iter().find_map(|name| {
        let url = env.var(name)?.trim();
        Some(ProxyVariable { name, url })
    })
}

fn is_excepted(url: &UrlParts, exceptions: &str) -> bool {
    let host = url.host.trim_end_matches('.').to_lowercase();
    let own_port = format!(":{}", url.port);
    let exceptions = exceptions.to_lowercase();
    exceptions.split([',', ' ']).any(|entry| {
        let without_port = entry.strip_suffix(&own_port).unwrap_or(entry);
        covers(entry, &host) || covers(without_port, &host)
    })
}

fn covers(entry: &str, host: &str) -> bool {
    let entry = entry.trim_matches(['[', ']']);
    if let Some(prefix) = entry.strip_suffix('*') {
        return host.starts_with(prefix);
    }
    if let Ok(address) = host.parse() {
        return is_in_network(address, entry).unwrap_or(false);
    }
    let domain = entry.trim_start_matches('*').trim_matches('.');
    host == domain || host.ends_with(&format!(".{domain}"))
}

/// `network` is an address, with or without a prefix length. It is `None` for anything else.
fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let Some((base, length)) = network.split_once('/') else {
        return Some(network.parse::<IpAddr>().ok()? == address);
    };
    let shared_bits = match (address, base.parse().ok()?) {
        (IpAddr::V4(one), IpAddr::V4(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        _ => return Some(false),
    };
    Some(shared_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_a_domain_an_address_or_a_network() {
        let cases = [
            ("http://llm.corp.test", "other.test, Corp.test", true),
            ("http://corp.test", ".corp.test", true),
            ("http://llm.corp.test", "*.corp.test", true),
            ("http://notcorp.test", "corp.test,", false),
            ("http://corp.test:81", "corp.test:81", true),
            ("http://corp.test:81", "corp.test:82", false),
            ("http://corp.test", "*", true),
            ("http://corp.test", "", false),
            ("http://192.0.2.130", "192.0.2.128/25", true),
            ("http://192.0.2.1", "192.0.2.128/25", false),
            ("http://192.0.2.1", "192.0.2.*", true),
            ("http://192.0.2.1", "2.1", false),
            ("http://[2001:db8::1]:81", "2001:db8::/32", true),
            ("http://[2001:db8::1]:81", "[2001:db8::1]:81", true),
        ];
        for (url, exceptions, expected) in cases {
            let parts = UrlParts::parse(url).unwrap();
            let is_direct = is_excepted(&parts, exceptions);
            assert_eq!(is_direct, expected, "{url} {exceptions}");
        }
    }
}
