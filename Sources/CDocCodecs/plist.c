#include "codecs.h"

#ifdef USES_CODECS
#include <plist/plist.h>
#include <stdio.h>

#define FUNCTIONS(X)                                                                                            \
    X(plist_from_bin) X(plist_to_xml) X(plist_free) X(plist_get_node_type)                                      \
    X(plist_array_new_iter) X(plist_array_next_item) X(plist_dict_new_iter) X(plist_dict_next_item)             \
    X(plist_get_string_ptr) X(plist_get_data_ptr) X(plist_get_bool_val) X(plist_get_uint_val)                   \
    X(plist_get_real_val) X(plist_get_uid_val)
LOADED_ON_FIRST_USE("libplist-2.0.so.4", "libplist-2.0.so.3", "libplist-2.0.4.dylib")

typedef struct {
    dsh_plist_visitor visit;
    void *context;
} walker;

static bool give(const walker *to, dsh_plist_part part, const char *text) {
    return to->visit(to->context, part, text, text ? strlen(text) : 0);
}

static bool give_count(const walker *to, uint64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)number);
    return give(to, dsh_plist_word, digits);
}

/// The library's getters cut dates to 32 bits and lose an integer's sign. Its XML has them whole.
static bool give_as_in_xml(const walker *to, dsh_plist_part part, plist_t node, const char *tag) {
    char *xml = NULL;
    uint32_t count = 0;
    library.plist_to_xml(node, &xml, &count);
    const char *start = xml ? strstr(xml, tag) : NULL;
    if (start) start += strlen(tag);
    bool goes_on = start && to->visit(to->context, part, start, strcspn(start, "<"));
    free(xml);
    return goes_on;
}

static bool walk(plist_t node, const walker *to);

static bool walk_entries(plist_t node, bool is_list, const walker *to) {
    void *cursor = NULL;
    (is_list ? library.plist_array_new_iter : library.plist_dict_new_iter)(node, &cursor);
    bool goes_on = cursor && give(to, is_list ? dsh_plist_list : dsh_plist_object, NULL);
    while (goes_on) {
        char *name = NULL;
        plist_t entry = NULL;
        if (is_list) {
            library.plist_array_next_item(node, cursor, &entry);
        } else {
            library.plist_dict_next_item(node, cursor, &name, &entry);
        }
        if (entry) goes_on = (is_list || give(to, dsh_plist_name, name)) && walk(entry, to);
        free(name);
        if (!entry) break;
    }
    free(cursor);
    return goes_on && give(to, dsh_plist_end, NULL);
}

static bool walk(plist_t node, const walker *to) {
    uint64_t number = 0;
    const void *bytes;
    switch (library.plist_get_node_type(node)) {
    case PLIST_ARRAY: return walk_entries(node, true, to);
    case PLIST_DICT: return walk_entries(node, false, to);
    case PLIST_STRING:
        bytes = library.plist_get_string_ptr(node, &number);
        return to->visit(to->context, dsh_plist_string, bytes, number);
    case PLIST_DATA:
        bytes = library.plist_get_data_ptr(node, &number);
        return to->visit(to->context, dsh_plist_data, bytes, number);
    case PLIST_DATE: return give_as_in_xml(to, dsh_plist_date, node, "<date>");
    case PLIST_UINT:
        library.plist_get_uint_val(node, &number);
        return number >> 63 ? give_as_in_xml(to, dsh_plist_word, node, "<integer>") : give_count(to, number);
    case PLIST_BOOLEAN: {
        uint8_t truth = 0;
        library.plist_get_bool_val(node, &truth);
        return give(to, dsh_plist_word, truth ? "true" : "false");
    }
    case PLIST_REAL: {
        double real = 0;
        library.plist_get_real_val(node, &real);
        return to->visit(to->context, dsh_plist_real, &real, sizeof real);
    }
    case PLIST_UID:
        library.plist_get_uid_val(node, &number);
        return give(to, dsh_plist_object, NULL) && give(to, dsh_plist_name, "CF$UID") && give_count(to, number) &&
               give(to, dsh_plist_end, NULL);
    default: return give(to, dsh_plist_word, "null");
    }
}

bool dsh_plist_load(void) { return is_loaded(); }

bool dsh_plist_walk(const char *bytes, uint32_t count, dsh_plist_visitor visit, void *context) {
    plist_t root = NULL;
    if (is_loaded()) library.plist_from_bin(bytes, count, &root);
    if (!root) return false;
    bool is_done = walk(root, &(walker){visit, context});
    library.plist_free(root);
    return is_done;
}
#else
bool dsh_plist_load(void) { return false; }

bool dsh_plist_walk(const char *bytes, uint32_t count, dsh_plist_visitor visit, void *context) { return false; }
#endif
