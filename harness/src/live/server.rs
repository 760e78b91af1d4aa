//! A [`Host`] on a UDP socket, which keeps a session to real time.
//!
//! A thread of its own answers the clients, so they stay connected while the session is stopped,
//! compiling or replaying. That thread never sees the world.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use qcvm_world::{Command, Protocol, World, text};

use super::host::Host;
use super::turns::tick_length;
use crate::debugger::{Live, Reason, Session, Turn};
use crate::error::{Error, Result};
use crate::run::Audience;

/// How long either thread waits before it looks at its flags and timers again.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Ticks that are later than this are not made up for.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(100);

/// How to serve a session.
#[derive(Clone, Copy, Debug)]
pub struct ServerSettings {
    /// Where to listen. Port 0 is any that is free.
    pub address: SocketAddr,
    /// With none it is 666, or 999 if the first level reaches beyond 4,096 units.
    pub protocol: Option<Protocol>,
    /// After this tick, a motion forwards stops with [`Reason::Ended`].
    pub last_tick: Option<u64>,
}

impl Default for ServerSettings {
    /// Quake's own port, which only this machine can reach.
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 26000).into(),
            protocol: None,
            last_tick: None,
        }
    }
}

/// Lets clients play a session whenever it moves forwards. Dropping it disconnects them.
#[derive(Debug)]
pub struct Server {
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
}

#[derive(Debug)]
struct Shared {
    socket: UdpSocket,
    /// With the port and the protocol that were chosen.
    settings: ServerSettings,
    started: Instant,
    host: Mutex<Host>,
    /// When the next tick is due.
    due: Mutex<Duration>,
    /// Whether the turn that is being played has the clients' streams.
    is_attached: AtomicBool,
    gives_way: Arc<AtomicBool>,
    is_closed: AtomicBool,
}

impl Server {
    /// Starts to listen for the clients of a session, whose level must not have spawned yet.
    pub fn start(session: &mut Session, settings: ServerSettings) -> Result<Self> {
        let refusal = |cause: std::io::Error| {
            Error::Usage(format!(
                "cannot listen on {}: {cause}\nAnother server may have that port; choose one with --port",
                settings.address
            ))
        };
        let socket = UdpSocket::bind(settings.address).map_err(refusal)?;
        (socket.set_read_timeout(Some(POLL_INTERVAL))).map_err(refusal)?;
        let address = socket.local_addr().map_err(refusal)?;
        let protocol = settings.protocol.unwrap_or_else(|| usual_protocol(session));
        let shared = Arc::new(Shared {
            socket,
            settings: ServerSettings {
                address,
                protocol: Some(protocol),
                ..settings
            },
            started: Instant::now(),
            host: Host::new(address, protocol, session.world().settings().slot_count()).into(),
            due: Mutex::default(),
            is_attached: false.into(),
            gives_way: Arc::default(),
            is_closed: false.into(),
        });
        session.go_live(protocol, shared.clone())?;
        let own = shared.clone();
        let listener = thread::Builder::new().spawn(move || own.listen());
        Ok(Self {
            shared,
            listener: Some(listener.map_err(refusal)?),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.shared.settings.address
    }

    /// What to tell the user once it has started: above all, what to type in a client.
    pub fn directions(&self) -> Vec<String> {
        let (address, protocol) = (self.address(), self.shared.settings.protocol);
        let (ip, protocol) = (address.ip(), protocol.unwrap_or_default());
        let mut target = match ip.is_unspecified() {
            true => Ipv4Addr::LOCALHOST.to_string(),
            false => ip.to_string(),
        };
        if address.port() != ServerSettings::default().address.port() {
            target += &format!(":{}", address.port());
        }
        let mut lines = vec![
            format!("Listening on {address}, in protocol {}.", protocol as i32),
            format!("Start Quake with the same game, and type in its console: connect {target}"),
        ];
        if protocol != Protocol::NetQuake {
            lines.push("DarkPlaces needs --protocol 15.".into());
        }
        if !ip.is_loopback() {
            lines.push("Anyone who can reach that address can join.".into());
        }
        lines
    }

    /// While this flag is raised, motions stop between two ticks with [`Reason::GaveWay`].
    pub fn give_way_flag(&self) -> Arc<AtomicBool> {
        self.shared.gives_way.clone()
    }

    /// Shows the clients the session as it is, after a command that may have changed it or gone
    /// back. In the middle of a tick there is nothing whole to show, so they keep what they have.
    pub fn show(&self, session: &Session) -> Result {
        if !session.is_between_ticks() || !session.world().has_level() {
            return Ok(());
        }
        let mut world = session.world().clone();
        self.shared.with_host(|host, now| {
            let attached = host.attach(&mut world, now);
            world.send_views();
            host.detach(&mut world, now);
            Ok(attached?)
        })
    }

    /// Who has come and gone while the session was stopped. During a motion, its audience is told.
    pub fn take_notices(&self) -> Vec<String> {
        self.shared.with_host(|host, _| host.take_notices())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Relaxed);
        _ = self.listener.take().map(JoinHandle::join);
        self.shared
            .with_host(|host, now| host.close_slots_from(0, now));
    }
}

/// A level that fails to spawn will do so again, where the user can see it.
fn usual_protocol(session: &Session) -> Protocol {
    let mut trial = session.world().clone();
    let started = session.first_map().map(|map| trial.start(map));
    match started.is_some() && trial.has_level() && trial.needs_long_coordinates() {
        true => Protocol::Rmq,
        false => Protocol::default(),
    }
}

impl Shared {
    /// Lends the host with the time, and then sends its datagrams.
    fn with_host<T>(&self, work: impl FnOnce(&mut Host, Duration) -> T) -> T {
        let mut host = self.host.lock().unwrap_or_else(PoisonError::into_inner);
        let result = work(&mut host, self.started.elapsed());
        for (address, bytes) in host.take_datagrams() {
            // One that cannot be sent is one more that is lost.
            _ = self.socket.send_to(&bytes, address);
        }
        result
    }

    fn listen(&self) {
        let (mut buffer, mut next_poll) = (vec![0; 1 << 16], Duration::ZERO);
        while !self.is_closed.load(Relaxed) {
            // Besides a timeout, an error is Windows saying that a client's port has closed.
            let received = self.socket.recv_from(&mut buffer).ok();
            self.with_host(|host, now| {
                if let Some((length, sender)) = received {
                    _ = host.receive(sender, &buffer[..length], now);
                }
                if now >= next_poll {
                    host.transmit(now);
                    next_poll = now + POLL_INTERVAL;
                }
            });
        }
    }

    /// Attaches the clients and takes their commands, unless the tick must wait for them to load.
    fn try_to_begin(&self, world: &mut World, turn: Turn) -> Result<Option<Vec<(usize, Command)>>> {
        self.with_host(|host, now| {
            host.attach(world, now)?;
            host.expect_tick(world, now);
            if host.is_waiting_for_clients(world) {
                host.detach(world, now);
                return Ok(None);
            }
            Ok(Some(match turn {
                Turn::New => host.take_commands(world),
                _ => Vec::new(),
            }))
        })
    }

    fn begin_tick(
        &self,
        world: &mut World,
        turn: Turn,
        is_interrupted: &dyn Fn() -> bool,
        audience: &mut dyn Audience,
    ) -> ControlFlow<Result<Reason>, Vec<(usize, Command)>> {
        let mut due = self.due.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let notices = self.with_host(|host, _| host.take_notices());
            notices.iter().for_each(|line| audience.notify(line));
            let now = self.started.elapsed();
            if is_interrupted() {
                return Break(Ok(Reason::Interrupted));
            } else if self.gives_way.load(Relaxed) {
                return Break(Ok(Reason::GaveWay));
            } else if (self.settings.last_tick).is_some_and(|last| world.current_tick() >= last) {
                return Break(Ok(Reason::Ended));
            } else if now < *due {
                thread::sleep(POLL_INTERVAL.min(*due - now));
                continue;
            }
            let is_too_late = now > *due + LONGEST_CATCH_UP;
            *due = tick_length(world) + if is_too_late { now } else { *due };
            match self.try_to_begin(world, turn) {
                Ok(Some(commands)) => {
                    (commands.iter().filter_map(chat)).for_each(|line| audience.notify(&line));
                    return Continue(commands);
                }
                Ok(None) => {}
                Err(error) => return Break(Err(error)),
            }
        }
    }
}

/// The line for the user, if this command says something to everyone.
fn chat((player, command): &(usize, Command)) -> Option<String> {
    let Command::Client(line) = command else {
        return None;
    };
    let said = text::name(line.strip_prefix(b"say ")?);
    Some(format!("Player {player} says: {said}"))
}

impl Live for Shared {
    fn begin_turn(
        &self,
        world: &mut World,
        turn: Turn,
        is_interrupted: &dyn Fn() -> bool,
        audience: &mut dyn Audience,
    ) -> ControlFlow<Result<Reason>, Vec<(usize, Command)>> {
        if let Turn::New | Turn::Recorded = turn {
            self.is_attached.store(true, Relaxed);
            return self.begin_tick(world, turn, is_interrupted, audience);
        }
        let attached = self.with_host(|host, now| {
            // Otherwise each step through a change of level would have the clients load it anew.
            let attaches = turn == Turn::Untimed || host.streams.can_go_on_in(world);
            self.is_attached.store(attaches, Relaxed);
            attaches.then(|| host.attach(world, now)).transpose()
        });
        match attached {
            Ok(_) => Continue(Vec::new()),
            Err(error) => Break(Err(error.into())),
        }
    }

    fn end_turn(&self, world: &mut World, turn: Turn, is_whole: bool) {
        if !self.is_attached.load(Relaxed) {
            return;
        }
        self.with_host(|host, now| {
            match turn {
                _ if !is_whole => return host.abandon_turn(world),
                Turn::Untimed => world.send_views(),
                Turn::Recorded => host.turn_clients(world),
                Turn::New | Turn::Resumed => {}
            }
            host.detach(world, now);
        });
    }
}
