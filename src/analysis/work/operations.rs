//! What the functions of common kernels, runtimes and standard libraries do. They appear in stacks of any format, and
//! some get their names only when a binary is added.

use api::trace::Operation;
use model::{FrameId, FrameTable, GpuOpKind};

use super::{names, system};

/// These mean the same wherever they are, so a tracer need not say which library has them.
fn of_distinct_name(name: &str) -> Option<Operation> {
    Some(match name {
        "lll_lock_wait"
        | "lll_lock_wait_private"
        | "lll_mutex_lock_optimized"
        | "pthread_mutex_lock"
        | "pthread_mutex_timedlock"
        | "pthread_rwlock_rdlock"
        | "pthread_rwlock_wrlock"
        | "psynch_mutexwait"
        | "futex_lock_pi"
        | "take_gil"
        | "ObjectMonitor::enter"
        | "std::mutex::lock"
        | "thread.lock.acquire"
        | "thread.RLock.acquire"
        | "lock.acquire"
        | "sync.(*Mutex).Lock"
        | "sync.(*RWMutex).Lock"
        | "sync.(*RWMutex).RLock"
        | "RtlEnterCriticalSection" => Operation::Lock,
        "fsync" | "fdatasync" | "msync" | "sync_file_range" | "pread" | "pread64" | "pwrite" | "pwrite64"
        | "posix.fsync" | "posix.fdatasync" | "syscall.Fsync" | "syscall.Fdatasync" | "io_schedule"
        | "readFileSync" | "writeFileSync" | "appendFileSync" | "fsyncSync" | "readdirSync" | "statSync" => {
            Operation::Io
        }
        "sqlite3.Cursor.execute"
        | "sqlite3.Connection.execute"
        | "sqlite3.Connection.commit"
        | "Cursor.execute"
        | "Connection.commit"
        | "PQexec"
        | "PQexecParams"
        | "mysql_real_query" => Operation::Query,
        "getaddrinfo"
        | "socket.getaddrinfo"
        | "urlopen"
        | "HTTPConnection.getresponse"
        | "curl_easy_perform"
        | "execSync"
        | "execFileSync"
        | "spawnSync" => Operation::Request,
        "pthread_cond_wait"
        | "pthread_cond_timedwait"
        | "pthread_cond_clockwait"
        | "pthread_join"
        | "pthread_barrier_wait"
        | "sem_wait"
        | "sem_timedwait"
        | "epoll_wait"
        | "nanosleep"
        | "usleep"
        | "time.sleep" => Operation::Sleep,
        "runtime.gcBgMarkWorker"
        | "runtime.gcAssistAlloc"
        | "runtime.bgsweep"
        | "G1ConcurrentMarkThread::run_service"
        | "G1EvacuateRegionsBaseTask::work" => Operation::Collector,
        "gc_collect_main" | "gc.collect" | "SafepointSynchronize::block" => Operation::Pause,
        _ => return None,
    })
}

/// Without a symbol's version, a location, and the prefixes that C libraries and kernels give their aliases.
pub fn bare(name: &str) -> &str {
    let name = name.split([' ', '@']).next().unwrap_or(name);
    let name = name.strip_prefix("__GI_").unwrap_or(name).trim_start_matches('_');
    ["libc_", "x64_sys_", "arm64_sys_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

/// What a frame is, for a diagnosis.
#[derive(Clone, Copy, Default)]
pub struct FrameClass {
    pub operation: Operation,
    /// It is not the program's own.
    pub is_system: bool,
    pub is_unnamed: bool,
    /// Its time is mostly a wait for other ranks.
    pub is_collective: bool,
}

impl FrameClass {
    pub fn of(frame_table: &FrameTable, frame: FrameId) -> Self {
        let (name, is_system) = (frame_table.name(frame), system::is_system(frame_table, frame));
        let (stated, known) = (frame_table.get(frame).operation, of_distinct_name(bare(name)));
        let operation = match known {
            _ if stated != Operation::Other => stated,
            Some(operation) => operation,
            None if !is_system => Operation::Other,
            None if name.contains("lock_contended") || name.starts_with("rwsem_down_") => Operation::Lock,
            None if names::is_wait(name) || matches!(bare(name), "poll" | "select" | "accept" | "accept4") => {
                Operation::Sleep
            }
            None => Operation::Other,
        };
        Self {
            operation,
            is_system: is_system || known.is_some() || operation.is_wait(),
            is_unnamed: system::is_unnamed(name),
            is_collective: matches!(frame_table.get(frame).gpu_op, GpuOpKind::Collective | GpuOpKind::HostCollective),
        }
    }

    /// Whether its name tells a reader what the program was doing.
    pub fn is_own_function(self) -> bool {
        !self.is_system
            && !self.is_unnamed
            && matches!(self.operation, Operation::Other | Operation::Compile | Operation::Layout)
    }
}
