//! A TCP connection: one queue for each direction.
//!
//! Its jobs run on its domain's own thread, as `cancel` and `close` do. So nothing can come between a system call and
//! the commit that follows it.

use std::cell::Cell;
use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use smol::Async;
use smol::io::AsyncWriteExt;
use socket2::SockRef;

use crate::heap::Trace;
use crate::io::addresses::Address;
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Claim, Driver, Failure, Held, Queue, Request, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("read", 1, read),
    Native::exact("write", 1, write),
    Native::exact("shutdownRead", 0, shutdown_read),
    Native::exact("shutdownWrite", 0, shutdown_write),
    Native::exact("close", 0, close),
    Native::exact("abort", 0, abort),
    Native::exact("localEndpoint", 0, |vm, args| Ok(Connection::receiver(vm, args)?.local.to_value(vm))),
    Native::exact("remoteEndpoint", 0, |vm, args| Ok(Connection::receiver(vm, args)?.remote.to_value(vm))),
];

const LARGEST_READ: usize = 64 << 10;

type Socket = Arc<Async<TcpStream>>;

pub struct Connection {
    socket: Arc<Held<Socket, 2>>,
    /// The same socket, while a write keeps it after `close`.
    lingering: Weak<Async<TcpStream>>,
    is_read_shut: Cell<bool>,
    is_write_shut: Cell<bool>,
    /// Whether a write or the shutdown has failed, so that the peer may not have all the output.
    has_lost_output: Arc<AtomicBool>,
    local: SocketAddr,
    remote: SocketAddr,
}

impl Trace for Connection {}

impl Opaque for Connection {
    const PROTOTYPE: Standard = Standard::TcpConnection;
    const DESCRIPTION: &'static str = "a TCP connection";

    fn on_creation(&self, vm: &mut Vm) {
        self.socket.register(vm);
    }
}

impl Connection {
    pub fn answer(socket: Async<TcpStream>, remote: SocketAddr) -> io::Result<Answer> {
        // Scripts have no socket options, and a request must not wait for the acknowledgement of the one before.
        _ = socket.get_ref().set_nodelay(true);
        let socket = Arc::new(socket);
        let connection = Connection {
            local: socket.get_ref().local_addr()?,
            remote,
            lingering: Arc::downgrade(&socket),
            socket: Held::new(socket),
            is_read_shut: Cell::new(false),
            is_write_shut: Cell::new(false),
            has_lost_output: Arc::default(),
        };
        Ok(Answer::made(|vm, _| Ok(connection.into_object(vm))))
    }

    fn input(&self) -> &Queue {
        &self.socket.queues[0]
    }

    fn output(&self) -> &Queue {
        &self.socket.queues[1]
    }
}

fn read(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let (most, socket) = (operands::read_size(vm, args, LARGEST_READ)?, connection.socket.handle()?);
        if connection.is_read_shut.get() {
            return Ok(stream::settled(vm, args.this(), Ok(Answer::END)));
        }
        // The buffer is made for each attempt, so that an idle connection holds none.
        let attempt = move |mut socket: &TcpStream| {
            let mut octets = vec![0; most];
            let count = stream::uninterrupted(|| socket.read(&mut octets))?;
            octets.truncate(count);
            Ok(Answer::bytes(octets, None))
        };
        let request =
            Request::new(|_| async move { socket.read_with(attempt).await.map_err(Failure::of("read from the peer")) });
        Ok(stream::start(vm, args, connection.input(), Driver::Domain, request.quick(true)))
    })
}

fn write(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let (octets, socket) = (operands::octets(vm, args)?, connection.socket.handle()?);
        if connection.is_write_shut.get() {
            return Err(Failure::Closed);
        }
        let (size, has_lost_output) = (octets.len(), connection.has_lost_output.clone());
        let request = Request::new(|claim| async move {
            let sent = send(&socket, &octets, &claim).await;
            has_lost_output.fetch_or(sent.is_err(), Ordering::Relaxed);
            sent.map(|()| Answer::Receiver).map_err(Failure::of("write to the peer"))
        });
        Ok(stream::start(vm, args, connection.output(), Driver::Domain, request.writing(size).quick(true)))
    })
}

/// Commits with the first byte that the system takes.
async fn send(mut socket: &Async<TcpStream>, octets: &[u8], claim: &Claim) -> io::Result<()> {
    if octets.is_empty() {
        return Ok(());
    }
    let count = socket.write(octets).await?;
    _ = claim.commit();
    socket.write_all(&octets[count..]).await
}

fn shutdown_read(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    let reply = connection.socket.handle().map(|socket| {
        connection.is_read_shut.set(true);
        connection.input().dismiss(|| Ok(Answer::END));
        // It fails only if the peer has gone, and then there is no input either.
        _ = socket.get_ref().shutdown(Shutdown::Read);
        Answer::Receiver
    });
    stream::settled(vm, args.this(), reply)
}

fn shutdown_write(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let (socket, has_lost_output) = (connection.socket.handle()?, connection.has_lost_output.clone());
        let is_first = !connection.is_write_shut.replace(true);
        let request = Request::atomic(move || {
            let mut ended = if is_first { socket.get_ref().shutdown(Shutdown::Write) } else { Ok(()) };
            if has_lost_output.fetch_or(ended.is_err(), Ordering::Relaxed) {
                ended = Err(io::Error::other("earlier output failed"));
            }
            ended.map(|()| Answer::Receiver).map_err(Failure::of("end the output"))
        });
        Ok(stream::start(vm, args, connection.output(), Driver::Domain, request.irrevocable().quick(true)))
    })
}

/// Closes at once. The system drops what it has not sent, and the peer sees a reset.
fn abort(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    // These fail only if the peer has gone.
    if let Some(socket) = connection.lingering.upgrade() {
        _ = SockRef::from(socket.get_ref()).set_linger(Some(Duration::ZERO));
        if !connection.output().is_idle() {
            // This fails the write that has committed.
            _ = socket.get_ref().shutdown(Shutdown::Both);
        }
    }
    close(vm, args)
}

fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let connection = Connection::receiver(vm, args)?;
    connection.output().dismiss(|| {
        connection.has_lost_output.store(true, Ordering::Relaxed);
        Err(Failure::Closed)
    });
    connection.socket.close();
    let request = Request::atomic(|| Ok(Answer::Receiver));
    stream::start(vm, args, connection.output(), Driver::Domain, request.irrevocable().quick(true))
}
