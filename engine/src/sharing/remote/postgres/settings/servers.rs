//! The servers that the parameters name, in their order.

use std::net::IpAddr;

use super::parameters::{Parameters, invalid, unsupported};
use crate::Result;

const DEFAULT_PORT: u16 = 5432;

pub struct Server {
    /// A name, an address, or the folder of a socket.
    pub host: String,
    /// Where to connect, if not to the host.
    pub address: Option<IpAddr>,
    pub port: u16,
    pub password: Option<Vec<u8>>,
}

impl Server {
    pub fn socket(&self) -> Option<String> {
        let folder = match self.host.strip_prefix('@') {
            Some(name) => Some(format!("\0{name}")),
            None => self.host.starts_with('/').then(|| self.host.clone()),
        };
        (folder.filter(|_| self.address.is_none())).map(|it| format!("{it}/.s.PGSQL.{}", self.port))
    }

    pub fn name(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }
}

pub fn servers(parameters: &Parameters, default_host: &str) -> Result<Vec<Server>> {
    let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|key| parameters.list(key));
    let count = hosts.len().max(addresses.len()).max(1);
    if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
        return Err(invalid("hostaddr", "one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(invalid("port", "one number, or one for each host"));
    }
    let server = |index: usize| {
        let [host, address, port] = [
            hosts.get(index),
            addresses.get(index),
            ports.get(index).or(ports.first()),
        ]
        .map(|item| item.map(String::as_str).filter(|it| !it.is_empty()));
        let port = port.map_or(Some(DEFAULT_PORT), |it| it.trim().parse().ok());
        let server = Server {
            host: host.or(address).unwrap_or(default_host).to_owned(),
            address: (address.map(str::parse).transpose())
                .map_err(|_| invalid("hostaddr", "an IP address"))?,
            port: (port.filter(|port| *port > 0))
                .ok_or_else(|| invalid("port", "a number from 1 to 65535"))?,
            password: (parameters.get("password")).map(|it| it.as_encoded_bytes().to_vec()),
        };
        match parameters.get("requirepeer").and(server.socket()) {
            Some(_) => Err(unsupported("requirepeer")),
            None => Ok(server),
        }
    };
    (0..count).map(server).collect()
}
