//! Disks and sockets: the requests that each is working on, side by side in lanes.

use api::trace::Interval;
use foldhash::HashMap;
use model::{Builder, Category, DiagnosticKind, Resource, Row, RowKind, Slice};
use store::Packed;

use super::{
    entry::{Entry, SocketCall, Stage, Transfer},
    flows::{Anchor, Reason, SchedFlows},
};

const UNPAIRED: DiagnosticKind = DiagnosticKind::info(
    "unpaired-request",
    "Disk requests that lack a start or an end are not drawn. The kernel may have merged them with others.",
);
const CROWDED: DiagnosticKind =
    DiagnosticKind::warning("crowded-disk", "Disk requests beyond 1,024 at once on one device are not drawn.");
const MAX_LANES: usize = 1024;
/// A wakeup is put down to a completion on its CPU that is no older than this.
const MAX_COMPLETION_LEN: i64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Address {
    Disk(u32),
    Socket(u64),
}

pub struct Device {
    pub name: String,
    pub is_disk: bool,
    /// Each with the end of its last slice.
    lanes: Vec<(Packed<Slice>, i64)>,
    last_done: Option<Anchor>,
    /// A socket's box that may still grow, and whether anything was received in it.
    open: Option<(Slice, bool)>,
}

struct Request {
    start: i64,
    offset: u64,
    issued: Option<i64>,
    issuer: Option<Anchor>,
    /// The last request to finish while this one was queued.
    predecessor: Option<Anchor>,
}

/// The end of a request, or data from a socket.
#[derive(Clone, Copy)]
pub struct Completion {
    pub device: u32,
    pub time: i64,
    pub anchor: Option<Anchor>,
    pub operation: &'static str,
    /// When it waited in the queue, and for no other request.
    pub queued: Interval,
}

#[derive(Default)]
pub struct Devices {
    pub list: Vec<Device>,
    numbers: HashMap<Address, u32>,
    requests: HashMap<(u32, u64), Request>,
    /// By whether it is a disk's, and by CPU or by the number of the thread that asked.
    last_on_cpu: HashMap<(bool, Option<u32>), Completion>,
    last_of_thread: HashMap<u32, Completion>,
}

fn size(bytes: u64) -> String {
    match bytes {
        0 => String::new(),
        _ if bytes.is_multiple_of(1024) => format!(" {} KiB", bytes / 1024),
        _ => format!(" {bytes} B"),
    }
}

impl Devices {
    fn number(&mut self, address: Address) -> u32 {
        *self.numbers.entry(address).or_insert_with(|| {
            let (name, is_disk) = match address {
                Address::Disk(id) => (format!("disk {},{}", id >> 20, id & 0xf_ffff), true),
                Address::Socket(address) => (format!("socket {address:x}"), false),
            };
            self.list.push(Device { name, is_disk, lanes: Vec::new(), last_done: None, open: None });
            self.list.len() as u32 - 1
        })
    }

    /// What a wakeup on this CPU, from the code that ends requests, is about.
    pub fn just_completed(&self, entry: &Entry, is_disk: bool) -> Option<Completion> {
        self.last_on_cpu
            .get(&(is_disk, entry.cpu))
            .copied()
            .filter(|completion| entry.time - completion.time <= MAX_COMPLETION_LEN)
    }

    pub fn last_completed_for(&self, thread: u32) -> Option<Completion> {
        self.last_of_thread.get(&thread).copied()
    }

    pub fn request(
        &mut self,
        entry: &Entry,
        key: (u32, u64),
        transfer: Transfer,
        issuer: Option<Anchor>,
        flows: &mut SchedFlows,
        builder: &mut Builder,
    ) {
        let (device, time) = (self.number(Address::Disk(key.0)), entry.time);
        let fresh = Request { start: time, offset: entry.offset, issued: None, issuer, predecessor: None };
        match transfer.stage() {
            Stage::Insert => {
                // One that was issued and is inserted again has only been sent back to the queue.
                let lost = self.requests.insert(key, fresh).filter(|request| request.issued.is_none());
                lost.inspect(|request| builder.diagnostics.add(&UNPAIRED, request.offset, ""));
            }
            Stage::Issue => {
                let request = self.requests.entry(key).or_insert(fresh);
                request.issued = Some(time);
                request.predecessor = self.list[device as usize].last_done.filter(|anchor| anchor.time > request.start);
            }
            Stage::Complete => {
                let (operation, queued) = (transfer.operation(), Interval::at(time));
                let mut done = Completion { device, time, anchor: None, operation, queued };
                match self.requests.remove(&key) {
                    Some(request) => self.complete(&request, key.1, transfer, &mut done, flows, builder),
                    // A flush ends the empty write that asked for it, which was never issued itself.
                    None if transfer.bytes() == 0 => return,
                    None => builder.diagnostics.add(&UNPAIRED, entry.offset, ""),
                }
                self.last_on_cpu.insert((true, entry.cpu), done);
            }
        }
    }

    fn complete(
        &mut self,
        request: &Request,
        sector: u64,
        transfer: Transfer,
        done: &mut Completion,
        flows: &mut SchedFlows,
        builder: &mut Builder,
    ) {
        let (&Request { start, offset, issued, issuer, predecessor }, end) = (request, done.time);
        let (disk, issued) = (&mut self.list[done.device as usize], issued.unwrap_or(start));
        let lane = disk.lanes.iter().position(|lane| lane.1 <= start).unwrap_or(disk.lanes.len());
        if lane == MAX_LANES {
            return builder.diagnostics.add(&CROWDED, offset, &disk.name);
        }
        disk.lanes.resize_with(disk.lanes.len().max(lane + 1), Default::default);
        let (slices, free_at) = &mut disk.lanes[lane];
        let next = |slices: &Packed<Slice>, time| Anchor {
            owner: done.device,
            lane: Some(lane as u32),
            index: slices.len() as u32,
            time,
        };
        let name = format!("{}{}", transfer.operation(), size(transfer.bytes()));
        let args = Some(builder.args.add(format!("{{\"sector\":{sector},\"bytes\":{}}}", transfer.bytes()).as_bytes()));

        issuer.inspect(|&issuer| flows.add(issuer, next(slices, start), Reason::Request));
        if issued > start {
            let frame = builder.frame_table.in_category(&format!("{name} queued"), Category::DISK_QUEUE);
            slices.push(Slice::new(Interval { start, end: issued }, frame, args));
        }
        predecessor.inspect(|&before| flows.add(before, next(slices, issued), Reason::NextRequest));
        done.anchor = Some(next(slices, end));
        done.queued = Interval { start: predecessor.map_or(start, |anchor| anchor.time), end: issued };
        slices.push(Slice::new(
            Interval { start: issued, end },
            builder.frame_table.in_category(&name, Category::DISK),
            args,
        ));
        (*free_at, disk.last_done) = (end, done.anchor);
        self.last_of_thread.extend(issuer.map(|issuer| (issuer.owner, *done)));
    }

    pub fn socket(
        &mut self,
        entry: &Entry,
        address: u64,
        call: SocketCall,
        sender: Option<Anchor>,
        flows: &mut SchedFlows,
        builder: &mut Builder,
    ) {
        let (device, time) = (self.number(Address::Socket(address)), entry.time);
        let (socket, moment) = (&mut self.list[device as usize], Interval::at(time));
        socket.lanes.resize_with(1, Default::default);
        let (slices, is_receive) = (&mut socket.lanes[0].0, call == SocketCall::Receive);
        if let Some((ended, _)) = socket.open.take_if(|&mut (_, has_received)| has_received && !is_receive) {
            slices.push(ended);
        }
        let anchor = Anchor { owner: device, lane: Some(0), index: slices.len() as u32, time };
        let (slice, has_received) = socket.open.get_or_insert_with(|| {
            sender.filter(|_| !is_receive).inspect(|&sender| flows.add(sender, anchor, Reason::Request));
            let name = if call == SocketCall::Connect { "connect" } else { "content" };
            let frame = builder.frame_table.in_category(name, Category::SOCKET);
            (Slice::new(moment, frame, None), false)
        });
        (slice.duration, *has_received) = (time - slice.start, is_receive);
        if is_receive {
            let done = Completion { device, time, anchor: Some(anchor), operation: "", queued: moment };
            self.last_on_cpu.insert((false, entry.cpu), done);
        }
    }

    pub fn note_unfinished(&self, builder: &mut Builder) {
        self.requests.values().for_each(|request| builder.diagnostics.add(&UNPAIRED, request.offset, ""));
    }
}

impl Device {
    pub(crate) fn into_resource(mut self) -> (String, Resource) {
        self.open.inspect(|&(slice, _)| self.lanes[0].0.push(slice));
        let rows = self.lanes.into_iter().map(|(slices, _)| Row::new(RowKind::Slices { depth: 0 }, slices)).collect();
        (self.name, Resource { rows, occupants: Packed::default() })
    }
}
