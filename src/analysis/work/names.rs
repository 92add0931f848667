//! Tells blocking calls by their names. Most formats do not say which slices wait, but programs name them alike.

use wide::u32x8;

/// Before a noun, these only describe it, as in `WaitQueue`.
const WAIT_WORDS: [&str; 3] = ["wait", "waiting", "sleep"];
/// These name a blocking call wherever they stand.
const CALL_WORDS: [&str; 5] = ["waitpid", "timedwait", "cvwait", "nanosleep", "usleep"];
/// Before a wait word, these make it a verb whatever follows, as in `futex_wait_queue`.
const PRIMITIVES: [&str; 7] = ["abstimed", "cond", "condvar", "epoll", "futex", "sem", "timed"];
/// After a wait word, these leave it a verb: they say how, how long or for what it waits.
const COMPLEMENTS: &[&str] = &[
    "all",
    "and",
    "any",
    "at",
    "barrier",
    "before",
    "child",
    "common",
    "complete",
    "completion",
    "cond",
    "condition",
    "done",
    "event",
    "events",
    "ex",
    "fence",
    "fences",
    "finished",
    "for",
    "forever",
    "gpu",
    "idle",
    "if",
    "impl",
    "in",
    "indefinitely",
    "inner",
    "internal",
    "interruptible",
    "io",
    "lock",
    "locked",
    "many",
    "message",
    "micros",
    "microseconds",
    "millis",
    "milliseconds",
    "ms",
    "multiple",
    "mutex",
    "nanos",
    "nocancel",
    "ns",
    "on",
    "once",
    "one",
    "or",
    "plt",
    "ready",
    "seconds",
    "semaphore",
    "semaphores",
    "signal",
    "slow",
    "some",
    "sync",
    "till",
    "timeout",
    "to",
    "uninterruptibly",
    "until",
    "us",
    "while",
    "with",
];
/// A function that starts so handles a wait as data, or keeps its CPU busy.
const OTHER_VERBS: [&str; 15] = [
    "add", "busy", "cancel", "create", "get", "has", "init", "is", "new", "no", "notify", "remove", "set", "spin",
    "visit",
];
const BLOCKING_CALLS: [&str; 13] = [
    "pthread_join",
    "pthread_mutex_lock",
    "thread::join",
    "Thread.join",
    "ThreadHandle.join",
    "lock.acquire",
    "acquire of _thread.lock",
    "block_until_ready",
    "clFinish",
    "glFinish",
    "Lock contention",
    "monitor contention",
    "ScopedBlockingCallWithBaseSyncPrimitives",
];

/// JavaScript cannot block, so a function of it that is named for waiting keeps its thread busy.
pub fn is_javascript(file: &str) -> bool {
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    matches!(extension, "js" | "mjs" | "cjs" | "ts")
        || ["http", "file:", "node:"].iter().any(|scheme| file.starts_with(scheme))
}

/// A quick test that every name of a wait passes, and few others. A trace may have a million names.
fn may_be_wait(name: &str) -> bool {
    const STEMS: [[u8; 4]; 8] = [*b"wait", *b"slee", *b"sync", *b"idle", *b"join", *b"lock", *b"fini", *b"tent"];
    let stems = u32x8::from(STEMS.map(u32::from_le_bytes));
    let lower_case = |&letters: &[u8; 4]| u32x8::splat(u32::from_le_bytes(letters) | 0x2020_2020);
    name.as_bytes().array_windows().any(|letters| stems.simd_eq(lower_case(letters)).any())
}

pub fn is_wait(name: &str) -> bool {
    if !may_be_wait(name) {
        return false;
    }
    let name = name.trim_start_matches(['<', '(']);
    // Parameters, template arguments and locations name other things.
    let mut depth = 0;
    let is_outside_brackets = |&character: &char| {
        depth += i32::from(matches!(character, '(' | '<')) - i32::from(matches!(character, ')' | '>'));
        depth <= 0
    };
    let name: String = name.chars().filter(is_outside_brackets).collect();
    name.trim_end_matches(')').eq_ignore_ascii_case("idle")
        || BLOCKING_CALLS.iter().any(|call| name.contains(call))
        || name.split(' ').filter(|token| !token.contains(['/', '\\'])).any(is_waiting_function)
}

fn is_waiting_function(qualified: &str) -> bool {
    // A class may be named for waiting, and its methods still work.
    let function = qualified.trim_end_matches(['.', ':']).rsplit(['.', ':']).next().unwrap_or_default().as_bytes();
    let is_same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase()
    };
    let words = function.chunk_by(is_same_word).filter(|word| word[0].is_ascii_alphabetic());
    let is_among = |word: &[u8], list: &[&str]| list.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()));
    let (Some(first), Some(last)) = (words.clone().next(), words.clone().next_back()) else { return false };
    let (mut words, mut previous) = (words.peekable(), &b""[..]);
    let mut has_wait = is_among(first, &["await"]) || is_among(last, &["synchronize"]);
    while let Some(word) = words.next() {
        has_wait |= is_among(word, &CALL_WORDS)
            || is_among(word, &WAIT_WORDS)
                && (is_among(previous, &PRIMITIVES) || words.peek().is_none_or(|next| is_among(next, COMPLEMENTS)));
        previous = word;
    }
    has_wait && !is_among(first, &OTHER_VERBS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_passes_every_word_for_a_wait() {
        for word in WAIT_WORDS.iter().chain(&CALL_WORDS).chain(&BLOCKING_CALLS) {
            assert!(is_wait(word), "{word}");
        }
    }

    #[test]
    fn blocking_calls_are_told_by_whole_words() {
        for name in [
            "cudaStreamSynchronize",
            "Worker::Wait",
            "pthread_cond_timedwait",
            "pthread_cond_wait",
            "futex_wait_queue",
            "WaitForSingleObject",
            "WaitForX",
            "WaitableEvent::Wait",
            "WaitHandle.WaitOne",
            "SleepEx",
            "vkQueueWaitIdle",
            "Idle",
            "v8.parseOnBackgroundWaiting",
            "Waiting for lock",
            "FUTEX_WAIT",
            "_thread.lock.acquire",
            "Condition.wait (threading.py:288)",
            "threading.py(320): wait",
            "<built-in function sleep>",
            "void Queue<int>::wait_for(long)",
            "ThreadPoolExecutor.awaitTermination",
        ] {
            assert!(is_wait(name), "{name}");
        }
    }

    #[test]
    fn work_that_only_mentions_waiting_is_no_wait() {
        for name in [
            "SleepPreventionModule.beforeCommand",
            "NotifyWaiters",
            "RunIdleTask",
            "algebra.join",
            "kuwait",
            "ProcessWaitQueue",
            "computeSleepScore",
            "wait_test",
            "TreeSynchronizer::SynchronizeTrees",
            "Compiling src/wait",
            "wait.c.o",
            "parseAwait",
            "setWaitTime",
            "busy_wait",
            "push(WaitQueue queue)",
            "run (sleep.py:3)",
        ] {
            assert!(!is_wait(name), "{name}");
        }
    }
}
