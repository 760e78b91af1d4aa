//! A [`Client`] on a thread and a loopback socket of its own, behind a network that may be bad.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::client::Client;

/// One direction of a network.
pub struct Link {
    /// Of each of loss, duplication and delay.
    chance: f32,
    random: fastrand::Rng,
    delayed: Vec<Vec<u8>>,
}

impl Link {
    pub fn new(chance: f32, seed: u64) -> Self {
        Self {
            chance,
            random: fastrand::Rng::with_seed(seed),
            delayed: Vec::new(),
        }
    }

    /// What arrives in this frame. A delayed datagram comes after those of the next.
    pub fn carry(&mut self, datagrams: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let (mut arrived, late) = (Vec::new(), std::mem::take(&mut self.delayed));
        for datagram in datagrams {
            match self.random.f32() / self.chance {
                ..1.0 => {}
                ..2.0 => arrived.extend([datagram.clone(), datagram]),
                ..3.0 => self.delayed.push(datagram),
                _ => arrived.push(datagram),
            }
        }
        arrived.extend(late);
        arrived
    }
}

pub struct Remote {
    client: Arc<Mutex<Client>>,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Remote {
    pub fn connect(server: SocketAddr, client: Client, frame: Duration, chance: f32) -> Self {
        assert!(server.ip().is_loopback());
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket.set_nonblocking(true).unwrap();
        let (client, is_over) = (Arc::new(Mutex::new(client)), Arc::<AtomicBool>::default());
        let (own, own_is_over) = (client.clone(), is_over.clone());
        let thread = thread::spawn(move || {
            let [mut up, mut down] = [1, 2].map(|seed| Link::new(chance, seed));
            let mut buffer = vec![0; 1 << 16];
            while !own_is_over.load(Ordering::Relaxed) {
                thread::sleep(frame);
                let mut client = own.lock().unwrap();
                for datagram in up.carry(client.frame()) {
                    _ = socket.send_to(&datagram, server);
                }
                let next = || {
                    socket
                        .recv(&mut buffer)
                        .ok()
                        .map(|it| buffer[..it].to_vec())
                };
                for datagram in down.carry(std::iter::from_fn(next).collect()) {
                    client.receive(&datagram);
                }
            }
        });
        Self {
            client,
            is_over,
            thread: Some(thread),
        }
    }

    /// The client, which must not have failed.
    #[track_caller]
    pub fn client(&self) -> MutexGuard<'_, Client> {
        let client = self.client.lock().unwrap();
        assert_eq!(client.failure, None);
        client
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        _ = self.thread.take().map(JoinHandle::join);
    }
}
