//! Addresses without the parts that may be secret.

/// Without the user and the password, which may hold any character.
pub fn without_login(url: &str) -> String {
    let start = url.find("://").map_or(0, |scheme| scheme + 3);
    let (scheme, rest) = url.split_at(start);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // A port is a number, so anything else after a colon is a password that goes on.
    let is_cut_short = authority
        .rsplit_once(':')
        .is_some_and(|(_, port)| !port.contains(['@', ']']) && port.parse::<u16>().is_err());
    let login = if is_cut_short { rest } else { authority }.rfind('@');
    format!("{scheme}{}", &rest[login.map_or(0, |at| at + 1)..])
}

/// Also without the query and the fragment, where tokens go.
pub fn without_secrets(url: &str) -> String {
    let mut address = without_login(url);
    address.truncate(address.find(['?', '#', ';']).unwrap_or(address.len()));
    address
}
