#include "store/configs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lock.h"
#include "spec/spec_file.h"
#include "store/json_source.h"

enum { FORMAT = 1, LARGEST_FILE = 16 << 20 };

typedef struct {
    Text source;
    const cJSON *root; // NULL if there is no file
    ConfigFile file;
} Document;

char *configs_path(Arena *arena, const char *folder, const char *kernel) {
    return path_join(arena, folder, arena_format(arena, "%s.json", kernel));
}

static bool parse_document(Arena *arena, Document *document, Error *error) {
    document->root = json_parse(arena, document->source.data, document->source.length, error);
    if (!document->root) return false;
    int64_t format;
    if (!json_integer(json_member(document->root, "format"), &format) || format < 1)
        return FAIL(error, "not a config: it lacks \"format\": %d; fix it or move it", FORMAT);
    if (format > FORMAT)
        return FAIL(error, "format %lld is newer than this version reads (%d); upgrade tune",
                    (long long)format, FORMAT);
    return cJSON_IsArray(json_member(document->root, "entries")) ||
           FAIL(error, "'entries' must be a list");
}

static bool read_entry(Arena *arena, const Spec *spec, const cJSON *json, ConfigFile *file,
                       HashIndex *seen, Error *error) {
    ConfigEntry *entry = &file->entries[file->count];
    if (!config_entry_from_json(arena, json, spec, entry, error))
        return FAIL_WITHIN(error, "entries[%zu]", file->count);
    const SizeRange *range = entry->range ? &entry->range->sizes : NULL;
    Hash key = config_entry_key(entry->device, range ? &range->high : &entry->size);
    if (range) key = hash_bytes(key, range->low.values, sizeof range->low.values);
    size_t twin;
    if (hash_index_find(seen, key, &twin))
        return FAIL(error, "entries[%zu] and entries[%zu] are both for %s at %s; remove one", twin,
                    file->count, entry->device, config_entry_sizes(arena, entry));
    hash_index_put(seen, key, file->count++);
    return true;
}

static bool read_entries(Arena *arena, const char *path, const Spec *spec, Document *document,
                         Error *error) {
    const cJSON *entries = json_member(document->root, "entries");
    ConfigFile *file = &document->file;
    file->entries = arena_allocate(arena, cJSON_GetArraySize(entries), sizeof *file->entries);
    HashIndex seen = {0};
    const cJSON *json = entries ? entries->child : NULL;
    while (json && read_entry(arena, spec, json, file, &seen, error)) json = json->next;
    hash_index_free(&seen);
    return !json || FAIL_WITHIN(error, "%s", path);
}

// Leaves the entries unread. The caller frees the source, whatever the result.
static bool open_document(Arena *arena, const char *path, Document *document, Error *error) {
    *document = (Document){0};
    if (access(path, F_OK) != 0 && errno == ENOENT) return true;
    if (!file_read(path, LARGEST_FILE, &document->source, error)) return false;
    return parse_document(arena, document, error) || FAIL_WITHIN(error, "%s", path);
}

static bool read_document(Arena *arena, const char *path, const Spec *spec, Document *document,
                          Error *error) {
    if (!open_document(arena, path, document, error) ||
        !read_entries(arena, path, spec, document, error))
        return false;
    ConfigFile *file = &document->file;
    file->owner = spec_link_owner(arena, path, json_string(document->root, "spec", NULL),
                                  file->entries, file->count, spec);
    return file->owner.kind != OWNER_OTHER || FAIL(error, "%s holds the entries of %s, not of %s",
                                                   path, file->owner.kernel, spec->path);
}

bool configs_read(Arena *arena, const char *path, const Spec *spec, ConfigFile *file,
                  Error *error) {
    Document document;
    bool ok = read_document(arena, path, spec, &document, error);
    *file = document.file;
    text_free(&document.source);
    return ok;
}

const ConfigEntry *configs_find(const ConfigFile *file, const char *device, const Size *size,
                                const SizeRange *range) {
    for (size_t i = 0; i < file->count; i++) {
        const ConfigEntry *entry = &file->entries[i];
        bool is_same = range ? entry->range && size_range_equal(&entry->range->sizes, range)
                             : !entry->range && size_equal(&entry->size, size);
        if (is_same && strcmp(entry->device, device) == 0) return entry;
    }
    return NULL;
}

const char *configs_kernel(Arena *arena, const char *path, Error *error) {
    Document document;
    bool ok = open_document(arena, path, &document, error);
    text_free(&document.source);
    if (!ok) return NULL;
    const char *link = json_string(document.root, "spec", NULL);
    return link ? spec_link_follow(arena, path, link) : path_stem(arena, path);
}

// A spec may be called capture.json too, but its entries have no origin.
bool configs_is_captured(const char *path) {
    Arena arena = {0};
    Document document;
    bool is_captured = false;
    if (open_document(&arena, path, &document, &(Error){0}) &&
        spec_link_is_capture(json_string(document.root, "spec", NULL)))
        is_captured = strcmp(path_name(path), CAPTURE_FILE) != 0 ||
                      strstr(text_string(&document.source), "\"captured\"");
    text_free(&document.source);
    arena_free(&arena);
    return is_captured;
}

const char *configs_find_moved_spec(Arena *arena, const char *path) {
    Document document;
    Error ignored;
    bool ok = open_document(arena, path, &document, &ignored) &&
              read_entries(arena, path, &(Spec){0}, &document, &ignored);
    text_free(&document.source);
    return spec_link_search(arena, path, document.file.entries, ok ? document.file.count : 0, true);
}

typedef LIST(Rewrite) Rewrites;

static bool add_rewrites(Arena *arena, const cJSON *entries, Rewrites *rewrites, Error *error) {
    size_t position = 0;
    for (const cJSON *json = entries->child; json; json = json->next, position++) {
        Rewrite rewrite;
        bool was_edited;
        if (!json_member(json, "captured")) continue;
        if (!config_entry_read_rewrite(arena, json, &rewrite, &was_edited, error))
            return FAIL_WITHIN(error, "entries[%zu]", position);
        if (shape_equal(&rewrite.shape, &rewrite.origin.baseline)) continue;
        if (was_edited)
            return FAIL(error, "entries[%zu]: %s; restore it, remove it, or tune %s again",
                        position, ENTRY_EDITED_REASON, rewrite.origin.program);
        LIST_PUSH(*rewrites, rewrite);
    }
    return true;
}

// Of a file that cannot be parsed, only its words tell whether it was a captured kernel's config.
static bool read_rewrites(Arena *arena, const char *path, Rewrites *rewrites, Error *error) {
    Document document;
    bool ok = open_document(arena, path, &document, error);
    const char *source = text_string(&document.source);
    bool is_captured = strstr(source, "\"captured\"") && strstr(source, "\"entries\"");
    text_free(&document.source);
    if (!is_captured) return ok || access(path, R_OK) == 0;
    return ok && (add_rewrites(arena, json_member(document.root, "entries"), rewrites, error) ||
                  FAIL_WITHIN(error, "%s", path));
}

bool configs_read_rewrites(Arena *arena, const char *folder, Rewrite **rewrites, size_t *count,
                           Error *error) {
    *rewrites = NULL;
    *count = 0;
    if (access(path_join(arena, folder, "."), R_OK) != 0)
        return errno == ENOENT || FAIL(error, "%s: %s", folder, strerror(errno));
    size_t name_count;
    const char **names = json_names_in(arena, folder, &name_count);
    Rewrites found = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < name_count; i++)
        ok = read_rewrites(arena, configs_path(arena, folder, names[i]), &found, error);
    *rewrites = arena_adopt(arena, found.items, free);
    *count = found.count;
    return ok;
}

static char *quoted(Arena *arena, const char *string) {
    Text text = {0};
    json_append(&text, json_adopt(arena, cJSON_CreateString(string)));
    return text_finish(&text, arena);
}

static bool start_document(Arena *arena, const char *path, const Spec *spec, Document *document,
                           Error *error) {
    text_printf(&document->source,
                "{\n  \"format\": %d,\n  \"kernel\": %s,\n  \"spec\": %s,\n  \"entries\": []\n}\n",
                FORMAT, quoted(arena, spec->name), quoted(arena, spec_link_to(arena, path, spec)));
    return parse_document(arena, document, error);
}

static const char *line_break(const Document *document) {
    return strstr(document->source.data, "\r\n") ? "\r\n" : "\n";
}

static JsonPart top_member(Arena *arena, const Document *document, const char *key) {
    JsonPart root = json_source_root(&document->source, document->root);
    return json_source_member(arena, &document->source, root, key);
}

static void append_field(Text *text, const cJSON *field, const char *newline) {
    if (!cJSON_IsArray(field) || !cJSON_IsObject(field->child) ||
        strcmp(field->string, "steps") == 0) {
        json_append_spaced(text, field);
        return;
    }
    for (const cJSON *item = field->child; item; item = item->next) {
        text_printf(text, "%s%s        ", item == field->child ? "[" : ",", newline);
        json_append_spaced(text, item);
    }
    text_printf(text, "%s      ]", newline);
}

// A field, an alternative or a part to a line, so that a diff shows just what changed.
static char *entry_text(Arena *arena, const Document *document, const cJSON *json,
                        const JsonPart *replaced) {
    const char *newline = line_break(document);
    Text text = {0};
    for (const cJSON *field = json->child; field; field = field->next) {
        text_printf(&text, "%s%s      \"%s\": ", text.length ? "," : "{", newline, field->string);
        append_field(&text, field, newline);
    }
    size_t count = 0;
    const JsonPart *fields =
        replaced ? json_source_children(arena, &document->source, *replaced, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (config_entry_knows_key(fields[i].json->string)) continue;
        Span span = fields[i].whole;
        text_printf(&text, ",%s      ", newline);
        text_append_bytes(&text, document->source.data + span.start, span.end - span.start);
    }
    text_printf(&text, "%s    }", newline);
    return text_finish(&text, arena);
}

static void put_entry(Arena *arena, Document *document, const Spec *spec, const ConfigEntry *entry,
                      const ConfigEntry *stored) {
    size_t count, at = 0;
    JsonPart list = top_member(arena, document, "entries");
    const JsonPart *parts = json_source_children(arena, &document->source, list, &count);
    const JsonPart *replaced = stored ? &parts[stored - document->file.entries] : NULL;
    const char *newline = line_break(document);
    const char *text =
        entry_text(arena, document, config_entry_to_json(arena, &spec->layout, entry), replaced);
    while (at < document->file.count && config_entry_order(&document->file.entries[at], entry) <= 0)
        at++;

    Span span;
    if (stored) {
        span = replaced->value;
    } else if (count == 0) {
        span = list.value;
        text = arena_format(arena, "[%s    %s%s  ]", newline, text, newline);
    } else if (at == 0) {
        span = (Span){list.value.start + 1, list.value.start + 1};
        text = arena_format(arena, "%s    %s,", newline, text);
    } else {
        span = (Span){parts[at - 1].value.end, parts[at - 1].value.end};
        text = arena_format(arena, ",%s    %s", newline, text);
    }
    json_source_replace(&document->source, span, text);
}

// After a key has been added, the source no longer matches the tree and can only be saved.
static void set_member(Arena *arena, Document *document, const char *key, const char *string) {
    JsonPart member = top_member(arena, document, key);
    const char *text = quoted(arena, string);
    if (!member.json) {
        size_t at = top_member(arena, document, "entries").whole.start;
        member.value = (Span){at, at};
        text = arena_format(arena, "\"%s\": %s,%s  ", key, text, line_break(document));
    }
    json_source_replace(&document->source, member.value, text);
}

// Points "spec" at this spec. Unless `insist`, a path that still leads to a spec stays.
static bool follow_spec(Arena *arena, const char *path, const Spec *spec, Document *document,
                        bool insist) {
    const char *stored = json_string(document->root, "spec", NULL);
    const char *wanted = spec_link_to(arena, path, spec);
    if (!stored || strcmp(stored, wanted) == 0) return false;
    const char *kernel = spec_link_follow(arena, path, stored);
    if (!insist && (kernel == stored || file_exists(kernel))) return false;
    set_member(arena, document, "spec", wanted);
    return true;
}

// A change to a config, from taking its lock to releasing it.
typedef struct {
    Arena arena;
    Document document;
    const char *path, *lock_path;
    int lock;
} Edit;

// The config itself cannot hold the lock: it may not exist yet, and a rename replaces it.
static bool edit_begin(Edit *edit, const char *path, Error *error) {
    *edit = (Edit){.path = path, .lock = -1};
    const char *folder = path_folder(&edit->arena, path);
    edit->lock_path = arena_format(&edit->arena, "%s/.%s.lock", folder, path_name(path));
    if (folder_create(folder, error)) edit->lock = lock_open(edit->lock_path, O_CREAT, error);
    if (edit->lock < 0) return false;
    fchmod(edit->lock, 0666); // others who share the folder must open it to wait for it
    return true;
}

static bool edit_save(const Edit *edit, Error *error) {
    const Text *source = &edit->document.source;
    if (source->length > LARGEST_FILE)
        return FAIL(error,
                    "%s would pass the limit of %s bytes, and is left as it was; remove entries "
                    "that you do not need, or name another folder with --configs",
                    edit->path, label_count(LARGEST_FILE).text);
    return file_replace(edit->path, source->data, source->length, WRITE_DURABLE, error);
}

// The lock's file goes too, or it would get committed.
static void edit_end(Edit *edit) {
    if (edit->lock >= 0) {
        unlink(edit->lock_path);
        close(edit->lock);
    }
    text_free(&edit->document.source);
    arena_free(&edit->arena);
}

bool configs_commit(const char *path, const Spec *spec, const ConfigEntry *entry, bool *changed,
                    Error *error) {
    Edit edit;
    Arena *arena = &edit.arena;
    Document *document = &edit.document;
    *changed = false;
    bool ok = edit_begin(&edit, path, error) && read_document(arena, path, spec, document, error) &&
              (document->root || start_document(arena, path, spec, document, error));
    if (ok) {
        const ConfigEntry *stored = configs_find(&document->file, entry->device, &entry->size,
                                                 entry->range ? &entry->range->sizes : NULL);
        bool is_news = !stored || config_entry_is_news(&spec->layout, stored, entry);
        bool spec_moved = follow_spec(arena, path, spec, document, is_news);
        if (is_news) put_entry(arena, document, spec, entry, stored);
        if (is_news || spec_moved) ok = *changed = edit_save(&edit, error);
    }
    edit_end(&edit);
    return ok;
}

// An entry goes with the comma and the spacing before it.
static void cut_misfits(Arena *arena, Document *document) {
    size_t count;
    JsonPart list = top_member(arena, document, "entries");
    const JsonPart *parts = json_source_children(arena, &document->source, list, &count);
    Text kept = {0};
    for (size_t i = 0; i < count; i++) {
        if (document->file.entries[i].size_misfits) continue;
        size_t start = kept.length ? parts[i - 1].value.end : parts[i].value.start;
        text_append_bytes(&kept, document->source.data + start, parts[i].value.end - start);
    }
    Span span = kept.length ? (Span){parts[0].value.start, parts[count - 1].value.end}
                            : (Span){list.value.start + 1, list.value.end - 1};
    json_source_replace(&document->source, span, text_finish(&kept, arena));
}

bool configs_prune(const char *path, const Spec *spec, Error *error) {
    Edit edit;
    bool ok = edit_begin(&edit, path, error) &&
              read_document(&edit.arena, path, spec, &edit.document, error);
    if (ok && edit.document.root) {
        cut_misfits(&edit.arena, &edit.document);
        ok = edit_save(&edit, error);
    }
    edit_end(&edit);
    return ok;
}

bool configs_relink(const char *path, const Spec *spec, Error *error) {
    Edit edit;
    Arena *arena = &edit.arena;
    Document *document = &edit.document;
    bool ok = edit_begin(&edit, path, error) && open_document(arena, path, document, error);
    if (ok && document->root) {
        if (json_member(document->root, "kernel"))
            set_member(arena, document, "kernel", spec->name);
        set_member(arena, document, "spec", spec_link_to(arena, path, spec));
        ok = edit_save(&edit, error);
    }
    edit_end(&edit);
    return ok;
}
