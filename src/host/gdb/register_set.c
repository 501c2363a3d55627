#include "host/gdb/register_set.h"

#include <stdio.h>

#include "host/base/names.h"
#include "host/gdb/packet.h"

#define USER_CODE_SELECTOR 0x33
#define USER_DATA_SELECTOR 0x2b

#define X87_STATUS 2
#define X87_ABRIDGED_TAGS 4

enum source { FROM_GENERAL, FROM_XSTATE, FROM_TAGS, FROM_CONSTANT, FROM_MINUS_ONE };
enum component { X87, SSE, AVX, OPMASK = 5, ZMM_HIGH_HALVES, ZMM_UPPER_SIXTEEN, PKRU = 9 };
enum x87_tag { TAG_VALID, TAG_ZERO, TAG_SPECIAL, TAG_EMPTY };

static struct byte_buffer *feature_text(const struct register_set *set) {
    return &set->features.items[set->features.count - 1].text;
}

static struct gdb_register *add(struct register_set *set, const char *name, const char *type,
                                const char *group, uint8_t size, enum source source, uint32_t place) {
    struct gdb_register entry = {
        .type = type, .group = group, .size = size, .source = source, .stored_size = size, .place = place};
    snprintf(entry.name, sizeof entry.name, "%s", name);
    packet_add(feature_text(set), "<reg name=\"%s\" bitsize=\"%d\" type=\"%s\" regnum=\"%zu\"", name,
               size * 8, type, set->registers.count);
    if (group != NULL) {
        packet_add(feature_text(set), " group=\"%s\"", group);
    }
    packet_add(feature_text(set), "/>\n");
    VECTOR_PUSH(&set->registers, entry);
    return &set->registers.items[set->registers.count - 1];
}

/* Registers that lie at even steps in one component of the xstate. */
struct series {
    const char *prefix;
    const char *suffix;
    unsigned first;
    unsigned count;
    const char *type;
    uint8_t size;
    uint32_t stride;
    enum component component;
    uint32_t offset; /* within the component */
};

static void add_series(struct register_set *set, const struct xstate_layout *layout, struct series series) {
    for (unsigned index = 0; index < series.count; index++) {
        char name[sizeof set->registers.items->name];
        snprintf(name, sizeof name, "%s%u%s", series.prefix, series.first + index, series.suffix);
        uint32_t place = layout->offset[series.component] + series.offset + index * series.stride;
        add(set, name, series.type, NULL, series.size, FROM_XSTATE, place)->component = series.component;
    }
}

static void begin_feature(struct register_set *set, const char *name) {
    packet_add(&set->description, "<xi:include href=\"feature-%s.xml\"/>\n", name);
    VECTOR_PUSH(&set->features, (struct register_feature){.name = name});
    packet_add(feature_text(set), "<feature name=\"org.gnu.gdb.i386.%s\">\n", name);
}

static void end_feature(struct register_set *set) {
    packet_add(feature_text(set), "</feature>\n");
}

/* `names` has one for each bit, or NULL. */
static void define_flags(struct register_set *set, const char *type, const char *const *names, size_t count) {
    packet_add(feature_text(set), "<flags id=\"%s\" size=\"4\">", type);
    for (size_t bit = 0; bit < count; bit++) {
        if (names[bit] != NULL) {
            packet_add(feature_text(set), "<field name=\"%s\" start=\"%zu\" end=\"%zu\"/>", names[bit], bit,
                       bit);
        }
    }
    packet_add(feature_text(set), "</flags>\n");
}

/* The fields are named as in a native session, so that `$xmm0.v4_float` works. */
static void define_vector(struct register_set *set) {
    static const struct {
        const char *field;
        const char *element;
        unsigned count;
    } views[] = {{"v4_float", "ieee_single", 4}, {"v2_double", "ieee_double", 2}, {"v16_int8", "int8", 16},
                 {"v8_int16", "int16", 8},       {"v4_int32", "int32", 4},        {"v2_int64", "int64", 2}};
    for (size_t index = 0; index < COUNT_OF(views); index++) {
        packet_add(feature_text(set), "<vector id=\"%s\" type=\"%s\" count=\"%u\"/>\n", views[index].field,
                   views[index].element, views[index].count);
    }
    packet_add(feature_text(set), "<union id=\"vec128\">");
    for (size_t index = 0; index < COUNT_OF(views); index++) {
        packet_add(feature_text(set), "<field name=\"%s\" type=\"%s\"/>", views[index].field,
                   views[index].field);
    }
    packet_add(feature_text(set), "<field name=\"uint128\" type=\"uint128\"/></union>\n");
}

static void add_general(struct register_set *set) {
    static const uint8_t first_eight[] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP};
    static const char *const flags[] = {"CF", NULL, "PF", NULL, "AF", NULL, "ZF", "SF", "TF",  "IF",  "DF",
                                        "OF", NULL, NULL, "NT", NULL, "RF", "VM", "AC", "VIF", "VIP", "ID"};
    static const char *const null_selectors[] = {"ds", "es", "fs", "gs"};
    define_flags(set, "i386_eflags", flags, COUNT_OF(flags));
    for (uint32_t number = 0; number < GENERAL_REGISTER_COUNT; number++) {
        uint32_t index = number < COUNT_OF(first_eight) ? first_eight[number] : number;
        add(set, register_name(index), index == RBP || index == RSP ? "data_ptr" : "int64", NULL, 8,
            FROM_GENERAL, index);
    }
    add(set, "rip", "code_ptr", NULL, 8, FROM_GENERAL, RIP);
    add(set, "eflags", "i386_eflags", NULL, 4, FROM_GENERAL, RFLAGS);
    add(set, "cs", "int32", NULL, 4, FROM_CONSTANT, USER_CODE_SELECTOR);
    add(set, "ss", "int32", NULL, 4, FROM_CONSTANT, USER_DATA_SELECTOR);
    for (size_t index = 0; index < COUNT_OF(null_selectors); index++) {
        add(set, null_selectors[index], "int32", NULL, 4, FROM_CONSTANT, 0);
    }
}

static void add_x87(struct register_set *set, const struct xstate_layout *layout) {
    static const struct {
        const char *name;
        uint32_t offset;
        uint8_t size;
    } controls[] = {{"fctrl", 0, 2},
                    {"fstat", X87_STATUS, 2},
                    {"ftag", X87_ABRIDGED_TAGS, 1},
                    {"fiseg", 12, 4},
                    {"fioff", 8, 4},
                    {"foseg", 20, 4},
                    {"fooff", 16, 4},
                    {"fop", XSTATE_LAST_OPCODE, 2}};
    add_series(set, layout,
               (struct series){"st", "", 0, 8, "i387_ext", X87_REGISTER_BYTES, X87_REGISTER_STRIDE, X87, 0});
    for (size_t index = 0; index < COUNT_OF(controls); index++) {
        uint32_t offset = controls[index].offset;
        enum source source = offset == X87_ABRIDGED_TAGS ? FROM_TAGS : FROM_XSTATE;
        add(set, controls[index].name, "int", "float", 4, source, offset)->stored_size = controls[index].size;
    }
}

static void add_sse(struct register_set *set, const struct xstate_layout *layout) {
    static const char *const flags[] = {"IE", "DE", "ZE", "OE", "UE", "PE", "DAZ", "IM",
                                        "DM", "ZM", "OM", "UM", "PM", NULL, NULL,  "FZ"};
    begin_feature(set, "sse");
    define_vector(set);
    define_flags(set, "i386_mxcsr", flags, COUNT_OF(flags));
    add_series(set, layout, (struct series){"xmm", "", 0, 16, "vec128", 16, 16, SSE, 0});
    add(set, "mxcsr", "i386_mxcsr", "vector", 4, FROM_XSTATE, XSTATE_MXCSR)->component = SSE;
    end_feature(set);
}

static void add_avx512(struct register_set *set, const struct xstate_layout *layout) {
    begin_feature(set, "avx512");
    define_vector(set);
    packet_add(feature_text(set), "<vector id=\"v2ui128\" type=\"uint128\" count=\"2\"/>\n");
    add_series(set, layout, (struct series){"xmm", "", 16, 16, "vec128", 16, 64, ZMM_UPPER_SIXTEEN, 0});
    add_series(set, layout, (struct series){"ymm", "h", 16, 16, "uint128", 16, 64, ZMM_UPPER_SIXTEEN, 16});
    add_series(set, layout, (struct series){"k", "", 0, 8, "uint64", 8, 8, OPMASK, 0});
    add_series(set, layout, (struct series){"zmm", "h", 0, 16, "v2ui128", 32, 32, ZMM_HIGH_HALVES, 0});
    add_series(set, layout, (struct series){"zmm", "h", 16, 16, "v2ui128", 32, 64, ZMM_UPPER_SIXTEEN, 32});
    end_feature(set);
}

/* Also that `size` bytes of it lie within an xstate, since the layout comes from a trace. */
static bool has(const struct xstate_layout *layout, enum component component, uint32_t size) {
    return (layout->mask >> component & 1) != 0 && layout->offset[component] <= XSTATE_MAX_BYTES - size;
}

/* core/base/agent_expression.c depends on the numbers up to gs_base. */
void register_set_build(struct register_set *set, const struct xstate_layout *layout) {
    const struct xstate_layout legacy = {.offset = {XSTATE_X87_REGISTERS, XSTATE_XMM_REGISTERS}};
    *set = (struct register_set){0};
    packet_add(&set->description,
               "<?xml version=\"1.0\"?>\n<!DOCTYPE target SYSTEM \"gdb-target.dtd\">\n<target>\n"
               "<architecture>i386:x86-64</architecture>\n<osabi>GNU/Linux</osabi>\n");
    begin_feature(set, "core");
    add_general(set);
    add_x87(set, &legacy);
    end_feature(set);
    add_sse(set, &legacy);
    begin_feature(set, "linux");
    add(set, "orig_rax", "int", "system", 8, FROM_MINUS_ONE, 0); /* no moment lies inside a syscall */
    end_feature(set);
    begin_feature(set, "segments");
    add(set, "fs_base", "int", NULL, 8, FROM_GENERAL, FS_BASE);
    add(set, "gs_base", "int", NULL, 8, FROM_GENERAL, GS_BASE);
    end_feature(set);
    if (has(layout, AVX, 16 * 16)) {
        begin_feature(set, "avx");
        add_series(set, layout, (struct series){"ymm", "h", 0, 16, "uint128", 16, 16, AVX, 0});
        end_feature(set);
    }
    if (has(layout, OPMASK, 8 * 8) && has(layout, ZMM_HIGH_HALVES, 16 * 32) &&
        has(layout, ZMM_UPPER_SIXTEEN, 16 * 64)) {
        add_avx512(set, layout);
    }
    if (has(layout, PKRU, 4)) {
        begin_feature(set, "pkeys");
        add(set, "pkru", "uint32", NULL, 4, FROM_XSTATE, layout->offset[PKRU])->component = PKRU;
        end_feature(set);
    }
    packet_add(&set->description, "</target>\n");
}

void register_set_free(struct register_set *set) {
    VECTOR_EACH(feature, &set->features) {
        free(feature->text.items);
    }
    free(set->features.items);
    free(set->registers.items);
    free(set->description.items);
}

static enum x87_tag classify(const uint8_t *value) {
    uint64_t fraction = load_u64(value);
    uint32_t exponent = load_u32(value + 8) & 0x7fff;
    if (exponent == 0 && fraction == 0) {
        return TAG_ZERO;
    }
    return exponent == 0 || exponent == 0x7fff || fraction >> 63 == 0 ? TAG_SPECIAL : TAG_VALID;
}

/* xsave keeps one bit for each physical register, and the values in stack order. gdb wants the two-bit tags.
 */
static uint64_t expand_tags(const uint8_t *area) {
    unsigned top = area[X87_STATUS + 1] >> 3 & 7U;
    uint64_t tags = 0;
    for (unsigned physical = 0; physical < 8; physical++) {
        const uint8_t *value = area + XSTATE_X87_REGISTERS + (physical - top) % 8 * X87_REGISTER_STRIDE;
        uint64_t tag = (area[X87_ABRIDGED_TAGS] >> physical & 1) != 0 ? classify(value) : TAG_EMPTY;
        tags |= tag << 2 * physical;
    }
    return tags;
}

static uint8_t abridge_tags(uint32_t tags) {
    unsigned abridged = 0;
    for (unsigned physical = 0; physical < 8; physical++) {
        abridged |= (tags >> 2 * physical & 3) != TAG_EMPTY ? 1U << physical : 0;
    }
    return (uint8_t)abridged;
}

void register_read(const struct gdb_register *entry, const struct thread_view *view, uint8_t *bytes) {
    uint64_t value = entry->source == FROM_CONSTANT ? entry->place : UINT64_MAX;
    if (entry->source == FROM_XSTATE) {
        memset(bytes, 0, entry->size);
        memcpy(bytes, view->xstate.bytes + entry->place, entry->stored_size);
        return;
    }
    if (entry->source == FROM_GENERAL) {
        value = view->registers.value[entry->place];
    } else if (entry->source == FROM_TAGS) {
        value = expand_tags(view->xstate.bytes);
    }
    memcpy(bytes, &value, entry->size);
}

void register_write(const struct gdb_register *entry, struct thread_view *view, const uint8_t *bytes) {
    uint8_t *area = view->xstate.bytes;
    if (entry->source == FROM_GENERAL) {
        memcpy(&view->registers.value[entry->place], bytes, entry->size);
    } else if (entry->source == FROM_TAGS || entry->source == FROM_XSTATE) {
        if (entry->source == FROM_TAGS) {
            area[X87_ABRIDGED_TAGS] = abridge_tags(load_u32(bytes));
        } else {
            memcpy(area + entry->place, bytes, entry->stored_size);
        }
        uint64_t in_use = load_u64(area + XSTATE_HEADER) | 1UL << entry->component;
        memcpy(area + XSTATE_HEADER, &in_use, sizeof in_use);
    }
}
