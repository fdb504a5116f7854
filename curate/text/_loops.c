/* The scan's loops over every character and every word. Each has a NumPy twin with the same results, which
 * runs where this file could not be compiled. */

#include <Python.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#if PY_BIG_ENDIAN
#error "Eight characters are read as one little-endian number."
#endif

#define LOWER_CASE 0x20
#define FOLD 0x2020202020202020ULL
#define MIXER 0x9E3779B97F4A7C15ULL
enum { BEGINS = 1, CONTINUES = 2, ALONE = 4 };
enum { INSIDE_PHRASE = 1, MASK = 2 };

static uint64_t eight_at(const uint8_t *codes) {
    uint64_t eight;
    memcpy(&eight, codes, 8);
    return eight;
}

/* Sixteen codes, tested at once. A comparison gives all ones where it holds. */
typedef uint8_t Codes __attribute__((vector_size(16)));

static inline Codes continues_character(Codes bytes) { return (Codes)((bytes & 0xC0) == 0x80); }

static inline Codes is_mark(Codes codes) {
    Codes is_sign = (Codes)(((codes | 1) == '=') | (codes == '\\') | (codes == '`') | (codes == '{'));
    return (Codes)(((codes <= '"') & (codes != ' ')) | (codes == '.') | (codes == '?')) | is_sign;
}

static inline Codes in_word(Codes codes) {
    return (Codes)(((codes | LOWER_CASE) - 'a' < 26) | (codes - '0' < 10) | (codes >= 0x80));
}

/* A bit for each of the first 64 codes, or of all where there are fewer. */
static inline __attribute__((always_inline)) uint64_t bits_where(Codes test(Codes), const uint8_t *codes, Py_ssize_t count) {
    uint8_t padded[64];
    if (count < 64) codes = memcpy(memset(padded, ' ', 64), codes, count);
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 16) {
        Codes flags;
        memcpy(&flags, codes + i, 16);
        flags = test(flags);
#ifdef __SSE2__
        bits |= (uint64_t)_mm_movemask_epi8((__m128i)flags) << i;
#else
        for (int half = 0; half < 16; half += 8)
            bits |= (eight_at((uint8_t *)&flags + half) & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56 << (i + half);
#endif
    }
    return bits;
}

static PyObject *find_marks(PyObject *module, PyObject *arguments) {
    Py_buffer raw, codes, marks;
    if (!PyArg_ParseTuple(arguments, "y*w*w*", &raw, &codes, &marks)) return NULL;
    int fits = codes.len >= raw.len && marks.len / 8 >= raw.len;
    const uint8_t *bytes = raw.buf;
    uint8_t *kept = codes.buf;
    int64_t *places = marks.buf;
    Py_ssize_t size = fits ? raw.len : 0, count = 0, found = 0;
    for (Py_ssize_t start = 0; start < size; start += 64) {
        Py_ssize_t width = Py_MIN(size - start, 64);
        if (size - start < 128) {
            for (Py_ssize_t at = start; at < start + width; at++) {
                kept[count] = bytes[at];
                count += (bytes[at] & 0xC0) != 0x80;
            }
        } else {
            /* What follows each byte that is left out is copied again, one place earlier. */
            memcpy(kept + count, bytes + start, 64);
            for (uint64_t bits = bits_where(continues_character, bytes + start, 64); bits; bits &= bits - 1) {
                int at = __builtin_ctzll(bits);
                memcpy(kept + count-- + at, bytes + start + at + 1, 64);
            }
            count += 64;
        }
    }
    for (Py_ssize_t start = 0; start < count; start += 64)
        for (uint64_t bits = bits_where(is_mark, kept + start, count - start); bits; bits &= bits - 1)
            places[found++] = start + __builtin_ctzll(bits);
    PyBuffer_Release(&raw), PyBuffer_Release(&codes), PyBuffer_Release(&marks);
    return fits ? Py_BuildValue("nn", count, found) : PyErr_Format(PyExc_ValueError, "the outputs are too short");
}

static PyObject *find_edges(PyObject *module, PyObject *arguments) {
    Py_buffer codes, edges, bits;
    if (!PyArg_ParseTuple(arguments, "y*w*w*", &codes, &edges, &bits)) return NULL;
    int fits = codes.len <= INT32_MAX && edges.len / 4 >= codes.len && bits.len / 8 > codes.len / 64;
    int32_t *next = edges.buf;
    uint64_t before = 0;
    for (Py_ssize_t start = 0; fits && start < codes.len; start += 64) {
        Py_ssize_t width = Py_MIN(codes.len - start, 64);
        uint64_t inside = bits_where(in_word, (const uint8_t *)codes.buf + start, width);
        uint64_t changes = (inside ^ (inside << 1 | before)) & ~0ULL >> (64 - width);
        before = inside >> 63;
        ((uint64_t *)bits.buf)[start / 64] = changes;
        /* Writing more than there may be is quicker than a loop whose end can't be predicted. */
        if (codes.len - start >= 64)
            for (int i = 0; i < 28; i++, changes &= changes - 1) {
                *next = (int32_t)start + __builtin_ctzll(changes | 1ULL << 63);
                next += changes != 0;
            }
        for (; changes; changes &= changes - 1) *next++ = (int32_t)start + __builtin_ctzll(changes);
    }
    Py_ssize_t count = next - (int32_t *)edges.buf;
    PyBuffer_Release(&codes), PyBuffer_Release(&edges), PyBuffer_Release(&bits);
    return fits ? PyLong_FromSsize_t(count) : PyErr_Format(PyExc_ValueError, "the outputs are too short");
}

/* As Words.keys. It chooses by masks, since the lengths of words defeat branch prediction. */
static uint64_t key_of(const uint8_t *word, uint64_t length) {
    uint64_t is_long = -(uint64_t)(length > 8);
    uint64_t head = eight_at(word) | FOLD, tail = eight_at(word + ((length - 8) & is_long)) | FOLD;
    uint64_t whole = head & ~0ULL >> (-8 * length & 63), hashed = head * MIXER + (tail ^ tail >> 29) + length;
    return (hashed & is_long) | (whole & ~is_long);
}

/* The last key that is no larger, or the first. */
static size_t place_among(const uint64_t *keys, size_t count, uint64_t key) {
    size_t low = 0;
    for (; count > 1; count -= count / 2) low += keys[low + count / 2] <= key ? count / 2 : 0;
    return low;
}

static PyObject *find_words(PyObject *module, PyObject *arguments) {
    Py_buffer codes, spans, table, keys, ids;
    unsigned long long mixer, shift;
    if (!PyArg_ParseTuple(arguments, "y*y*y*y*KKw*", &codes, &spans, &table, &keys, &mixer, &shift, &ids))
        return NULL;
    const uint8_t *text = codes.buf;
    const uint32_t *edges = spans.buf;
    const uint16_t *slots = table.buf;
    const uint64_t *listed = keys.buf;
    uint16_t *found = ids.buf;
    size_t count = spans.len / 8, known = keys.len / 8, size = codes.len;
    int fits = ids.len * 4 == spans.len && known && shift < 64 && ~0ULL >> shift < (size_t)table.len / 2;
    for (size_t word = 0; fits && word < count; word++) {
        size_t start = edges[2 * word], end = edges[2 * word + 1];
        if (!(fits = start < end && end + 8 <= size)) break;
        uint64_t key = key_of(text + start, end - start);
        size_t id = slots[key * mixer >> shift];
        if (id >= known) id = place_among(listed, known, key);
        found[word] = (uint16_t)(id * (listed[id] == key));
    }
    PyBuffer_Release(&codes), PyBuffer_Release(&spans), PyBuffer_Release(&table);
    PyBuffer_Release(&keys), PyBuffer_Release(&ids);
    return fits ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "the arrays do not fit each other");
}

/* As Words.run_on. */
static int runs_on(const uint8_t *text, const uint32_t *edges, size_t word, const uint8_t *parting) {
    size_t end = edges[2 * word + 1], width = edges[2 * word + 2] - end;
    int narrow = width == 1 || (width == 2 && text[end + 1] == ' ');
    return (narrow && parting[text[end]] & INSIDE_PHRASE) || parting[text[end]] & parting[text[end + width - 1]] & MASK;
}

/* As Phrases.find. Returns how many matches there are, and writes as many as fit. */
static PyObject *find_phrases(PyObject *module, PyObject *arguments) {
    Py_buffer codes, spans, ids, parting, roles, firsts, edges, targets, ends, matches;
    if (!PyArg_ParseTuple(arguments, "y*y*y*y*y*y*y*y*y*w*", &codes, &spans, &ids, &parting, &roles, &firsts, &edges,
                          &targets, &ends, &matches))
        return NULL;
    const uint16_t *id = ids.buf;
    const uint32_t *span = spans.buf;
    const uint8_t *role = roles.buf, *is_end = ends.buf;
    const uint64_t *first_node = firsts.buf, *edge = edges.buf, *target = targets.buf;
    size_t words = ids.len / 2, size = roles.len, known = edges.len / 8, room = matches.len / 24, count = 0;
    int fits = spans.len == ids.len * 4 && parting.len == 256 && firsts.len == roles.len * 8 && known &&
               targets.len == edges.len && (size_t)ends.len == known + 1;
    uint16_t highest = 0;
    for (size_t word = 0; word < words; word++) highest = Py_MAX(highest, id[word]);
    fits = fits && highest < size;
    int64_t (*match)[3] = matches.buf;
    for (size_t first = 0; fits && first + 1 < words; first++) {
        uint8_t own = role[id[first]];
        if (!((own & ALONE) | (own & BEGINS & role[id[first + 1]] / CONTINUES))) continue;
        size_t earliest = count;
        for (size_t last = first, node = first_node[id[first]]; (fits = node <= known); last++) {
            if (is_end[node] && count++ < room) {
                /* The longest comes first. */
                memmove(match[earliest + 1], match[earliest], (count - 1 - earliest) * sizeof *match);
                match[earliest][0] = first, match[earliest][1] = last, match[earliest][2] = node;
            }
            if (last + 1 == words || !(role[id[last + 1]] & CONTINUES)) break;
            if (!(fits = span[2 * last + 1] < span[2 * last + 2] && span[2 * last + 2] < (size_t)codes.len)) break;
            if (!runs_on(codes.buf, span, last, parting.buf)) break;
            size_t wanted = node * size + id[last + 1], place = place_among(edge, known, wanted);
            if (edge[place] != wanted) break;
            node = target[place];
        }
    }
    Py_buffer *held[] = {&codes, &spans, &ids, &parting, &roles, &firsts, &edges, &targets, &ends, &matches};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) PyBuffer_Release(held[i]);
    return fits ? PyLong_FromSize_t(count) : PyErr_Format(PyExc_ValueError, "the arrays do not fit each other");
}

static PyMethodDef functions[] = {
    {"find_marks", find_marks, METH_VARARGS, NULL},
    {"find_edges", find_edges, METH_VARARGS, NULL},
    {"find_words", find_words, METH_VARARGS, NULL},
    {"find_phrases", find_phrases, METH_VARARGS, NULL},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_loops", NULL, 0, functions};

PyMODINIT_FUNC PyInit__loops(void) { return PyModuleDef_Init(&definition); }
