//! `network`: TCP, on smol's reactor. Nothing is set up until a script connects or listens.

mod connection;
mod listener;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};

use smol::Async;

use self::connection::Connection;
pub use self::listener::Acceptor;
use self::listener::Listener;
use super::addresses::{self, Address};
use super::opaque::Opaque;
use super::stream::{self, Driver, Failure, Queue, Request, operands};
use crate::heap::Trace;
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

const METHODS: &[Native] = &[
    Native::exact("connectTcp", 1, connect),
    Native::between("listenTcp", 0, 3, listen).labelled(&["ipVersion", "address", "port"]).seeing_omissions(),
];

pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::Network, METHODS);
    realm.methods(Standard::TcpConnection, connection::METHODS);
    realm.methods(Standard::TcpListener, listener::LISTENER_METHODS);
    realm.methods(Standard::TcpAcceptor, listener::ACCEPTOR_METHODS);
}

pub struct Network;

impl Trace for Network {}

impl Opaque for Network {
    const PROTOTYPE: Standard = Standard::Network;
    const DESCRIPTION: &'static str = "`network`";
}

fn connect(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Network::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let peer = SocketAddr::from_value(vm, args.get(0));
        let peer = peer.ok_or_else(|| operands::invalid(args, "an IpEndpoint", args.get(0)))?;
        let request = Request::new(|_| async move {
            let connected = async {
                // The system would quietly use IPv4.
                if peer.ip().to_canonical() != peer.ip() {
                    return Err(io::Error::other("an IPv4-mapped address is not an IPv4 address"));
                }
                Connection::answer(Async::<TcpStream>::connect(peer).await?, peer)
            };
            connected.await.map_err(|error| Failure::System(format!("connect to {peer}"), error))
        });
        Ok(stream::start(vm, args, &Queue::default(), Driver::Domain, request))
    })
}

fn listen(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Network::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let local = local_address(vm, args)?;
        let listener = Listener::bind(local).map_err(|error| Failure::System(format!("listen on {local}"), error));
        Ok(stream::settled(vm, args.this(), listener))
    })
}

fn local_address(vm: &mut Vm, args: Args<'_>) -> Result<SocketAddr, Failure> {
    let (Some(version), Some(address), Some(port)) = (args.given(0), args.given(1), args.given(2)) else {
        return Err(Failure::Invalid("`listenTcp` needs `ipVersion`, `address` and `port`, even if `null`".into()));
    };
    let any: IpAddr = match version.as_int() {
        Some(4) => Ipv4Addr::UNSPECIFIED.into(),
        Some(6) => Ipv6Addr::UNSPECIFIED.into(),
        _ => return Err(operands::invalid(args, "4 or 6 for `ipVersion`", version)),
    };
    let ip = if address.is_null() { Some(any) } else { IpAddr::from_value(vm, address) };
    let ip = ip.filter(|ip| ip.is_ipv4() == any.is_ipv4());
    let number = if port.is_null() { Some(0) } else { addresses::port(port) };
    Ok(SocketAddr::new(
        ip.ok_or_else(|| operands::invalid(args, "an IpAddress of that version, or `null`, for `address`", address))?,
        number.ok_or_else(|| operands::invalid(args, "1 to 65535, or `null`, for `port`", port))?,
    ))
}
