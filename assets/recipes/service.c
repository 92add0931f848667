// A service whose handlers are slow for reasons that a CPU profile does not show: they share a lock with a thread that
// rebuilds a cache, and each waits for a logger that syncs to disk.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { HANDLERS = 3, REQUESTS = 14 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static int log_requests[2], log_replies[HANDLERS][2];
static volatile int is_done;

static inline __attribute__((always_inline)) void work(long microseconds) {
  for (volatile long step = 0; step < 400 * microseconds; step++) {}
}

static void rest(long milliseconds) { nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL); }
static void parse_request(void) { work(700); }
static void render_page(void) { work(1200); }
static void rebuild_cache(void) { work(22000); }

static void look_up(void) {
  pthread_mutex_lock(&cache_lock);
  work(100);
  pthread_mutex_unlock(&cache_lock);
}

static void log_request(char handler) {
  write(log_requests[1], &handler, 1);
  read(log_replies[(int)handler][0], &handler, 1);
}

static void *handle_requests(void *number) {
  char name[16];
  snprintf(name, sizeof name, "handler/%ld", (long)number + 1);
  pthread_setname_np(pthread_self(), name);
  for (int request = 0; request < REQUESTS; request++) {
    rest(3 + (long)number);
    parse_request();
    look_up();
    render_page();
    log_request((long)number);
  }
  return NULL;
}

static void *refresh_cache(void *unused) {
  pthread_setname_np(pthread_self(), "refresher");
  while (!is_done) {
    rest(14);
    pthread_mutex_lock(&cache_lock);
    rebuild_cache();
    pthread_mutex_unlock(&cache_lock);
  }
  return unused;
}

static void append_to_log(int file) {
  static const char entry[4096];
  write(file, entry, sizeof entry);
  fdatasync(file);
}

static void *write_log(void *unused) {
  pthread_setname_np(pthread_self(), "logger");
  int file = open("service.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (char handler; read(log_requests[0], &handler, 1) == 1;) {
    append_to_log(file);
    write(log_replies[(int)handler][1], &handler, 1);
  }
  unlink("service.log");
  return unused;
}

int main(void) {
  pthread_t handlers[HANDLERS], refresher, logger;
  pipe(log_requests);
  pthread_create(&logger, NULL, write_log, NULL);
  pthread_create(&refresher, NULL, refresh_cache, NULL);
  for (long number = 0; number < HANDLERS; number++) {
    pipe(log_replies[number]);
    pthread_create(&handlers[number], NULL, handle_requests, (void *)number);
  }
  for (int number = 0; number < HANDLERS; number++) pthread_join(handlers[number], NULL);
  is_done = 1;
  close(log_requests[1]);
  pthread_join(refresher, NULL);
  pthread_join(logger, NULL);
}
