// Counts made-up words in a table that has too few buckets, and forgets to free its report.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

namespace words {

const int BUCKETS = 16, WORDS = 400, ROUNDS = 300000;

struct Entry {
    char text[16];
    long count;
    Entry *next;
};

static inline bool same(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

struct Table {
    Entry *buckets[BUCKETS] = {};
    Entry *find(const char *text);
    void save(int file) const;
};

OWN_FRAME unsigned hash(const char *text) {
    unsigned value = 0;
    for (; *text; text++) value = value * 31 + *text;
    return value;
}

OWN_FRAME Entry *Table::find(const char *text) {
    Entry **bucket = &buckets[hash(text) % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next) {
        if (same(entry->text, text)) return entry;
    }
    Entry *entry = (Entry *)calloc(1, sizeof(Entry));
    strcpy(entry->text, text);
    entry->next = *bucket;
    return *bucket = entry;
}

OWN_FRAME void Table::save(int file) const {
    for (Entry *first : buckets) {
        char *report = (char *)malloc(2048);
        int length = 0;
        for (Entry *entry = first; entry; entry = entry->next) {
            length += sprintf(report + length, "%s %ld\n", entry->text, entry->count);
        }
        if (write(file, report, length) < 0) exit(1);
    }
}

} // namespace words

int main() {
    static char texts[words::WORDS][16];
    for (int n = 0; n < words::WORDS; n++) sprintf(texts[n], "customer%05d", n);
    words::Table table;
    for (int round = 0; round < words::ROUNDS; round++) {
        for (const char *text : texts) table.find(text)->count++;
    }
    int file = open("counts.txt", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    table.save(file);
    close(file);
    for (words::Entry *entry : table.buckets) {
        while (entry) {
            words::Entry *next = entry->next;
            free(entry);
            entry = next;
        }
    }
}
