//! A TCP listener, and the acceptors through which other Actors take its connections.
//!
//! All of them share one queue of accepts, so a connection wakes one Actor, and the Actors take turns.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use smol::Async;
use socket2::{Domain, Socket, Type};

use super::connection::Connection;
use crate::heap::{Trace, Value};
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Claim, Driver, Failure, Held, Reply, Request, lock};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const LISTENER_METHODS: &[Native] = &[
    Native::exact("accept", 0, |vm, args| Listener::receiver(vm, args)?.acceptor.accept(vm, args)),
    Native::exact("localPort", 0, |vm, args| Ok(Value::int(Listener::receiver(vm, args)?.port.into()))),
    Native::exact("acceptCapability", 0, |vm, args| Ok(Listener::receiver(vm, args)?.acceptor.clone().into_object(vm))),
    Native::exact("close", 0, close),
];

pub const ACCEPTOR_METHODS: &[Native] =
    &[Native::exact("accept", 0, |vm, args| Acceptor::receiver(vm, args)?.accept(vm, args))];

const BACKLOG: i32 = 1024;

pub struct Listener {
    acceptor: Acceptor,
    port: u16,
}

impl Trace for Listener {}

impl Opaque for Listener {
    const PROTOTYPE: Standard = Standard::TcpListener;
    const DESCRIPTION: &'static str = "a TCP listener";

    fn on_creation(&self, vm: &mut Vm) {
        self.acceptor.0.register(vm);
    }
}

impl Listener {
    pub fn bind(local: SocketAddr) -> io::Result<Answer> {
        let socket = Socket::new(Domain::for_address(local), Type::STREAM, None)?;
        if local.is_ipv6() {
            socket.set_only_v6(true)?;
        }
        // On Windows this option would let a second listener take the port.
        socket.set_reuse_address(cfg!(unix))?;
        socket.bind(&local.into())?;
        socket.listen(BACKLOG)?;
        let socket = Async::new(TcpListener::from(socket))?;
        let port = socket.get_ref().local_addr()?.port();
        let door = Arc::new(Door { socket, unclaimed: Mutex::default() });
        let acceptor = Acceptor(Held::new(door));
        Ok(Answer::made(move |vm, _| Ok(Listener { acceptor, port }.into_object(vm))))
    }
}

struct Door {
    socket: Async<TcpListener>,
    /// Connections that came just as their accept was cancelled.
    unclaimed: Mutex<Vec<(Async<TcpStream>, SocketAddr)>>,
}

impl Door {
    async fn admit(&self, claim: Claim) -> Reply {
        let mut arrival = lock(&self.unclaimed).pop();
        let (socket, remote) = loop {
            if let Some(arrival) = arrival {
                break arrival;
            }
            arrival = match self.socket.accept().await {
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::Interrupted) => None,
                accepted => Some(accepted.map_err(Failure::of("accept a connection"))?),
            };
        };
        if let Err(withdrawn) = claim.commit() {
            lock(&self.unclaimed).push((socket, remote));
            return Err(withdrawn);
        }
        Connection::answer(socket, remote).map_err(Failure::of("accept a connection"))
    }
}

#[derive(Clone)]
pub struct Acceptor(Arc<Held<Arc<Door>>>);

impl Trace for Acceptor {}

impl Opaque for Acceptor {
    const PROTOTYPE: Standard = Standard::TcpAcceptor;
    const DESCRIPTION: &'static str = "a TcpAcceptor";
}

impl Acceptor {
    fn accept(&self, vm: &mut Vm, args: Args<'_>) -> Outcome {
        // Held until the accept is queued, so that a `close` in another Actor cannot miss it.
        let guard = self.0.lock();
        let Some(door) = guard.clone() else { return stream::settled(vm, args.this(), Err(Failure::Closed)) };
        let request = Request::new(|claim| async move { door.admit(claim).await });
        stream::start(vm, args, &self.0.queues[0], Driver::Thread, request.quick(true))
    }
}

fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let listener = Listener::receiver(vm, args)?;
    let Acceptor(door) = &listener.acceptor;
    door.close();
    // It follows whatever the driver is in the middle of, so the port is free when it resolves.
    stream::start(vm, args, &door.queues[0], Driver::Thread, Request::atomic(|| Ok(Answer::Receiver)).irrevocable())
}
