/* The scan's loops over every character and every word. Each has a NumPy twin with the same results, which
 * runs where this file could not be compiled. */

#include <Python.h>
#include <stdint.h>
#include <string.h>

#if PY_BIG_ENDIAN
#error "Eight characters are read as one little-endian number."
#endif

#define LOWER_CASE 0x20
#define FOLD 0x2020202020202020ULL
#define MIXER 0x9E3779B97F4A7C15ULL

static uint64_t eight_at(const uint8_t *codes) {
    uint64_t eight;
    memcpy(&eight, codes, 8);
    return eight;
}

static uint8_t continues_character(uint8_t byte) { return (byte & 0xC0) == 0x80; }

static uint8_t is_mark(uint8_t code) {
    uint8_t is_sign = ((code | 1) == '=') | (code == '\\') | (code == '`') | (code == '{');
    return ((code <= '"') & (code != ' ')) | (code == '.') | (code == '?') | is_sign;
}

static uint8_t in_word(uint8_t code) {
    return ((uint8_t)((code | LOWER_CASE) - 'a') < 26) | ((uint8_t)(code - '0') < 10) | (code >= 0x80);
}

/* A bit for each of the first 64 codes, or of all where there are fewer. Compilers vectorise the first loop. */
static inline uint64_t bits_where(uint8_t test(uint8_t), const uint8_t *codes, Py_ssize_t count) {
    uint8_t flags[64];
    uint64_t bits = 0;
    if (count >= 64)
        for (int i = 0; i < 64; i++) flags[i] = test(codes[i]);
    else
        for (int i = 0; i < 64; i++) flags[i] = i < count && test(codes[i]);
    for (int i = 0; i < 64; i += 8) bits |= eight_at(flags + i) * 0x0102040810204080ULL >> 56 << i;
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
        Py_ssize_t first = count, width = Py_MIN(size - start, 64);
        if (width < 64 || bits_where(continues_character, bytes + start, 64)) {
            for (Py_ssize_t at = start; at < start + width; at++) {
                kept[count] = bytes[at];
                count += !continues_character(bytes[at]);
            }
        } else {
            memcpy(kept + count, bytes + start, 64);
            count += 64;
        }
        for (uint64_t bits = bits_where(is_mark, kept + first, count - first); bits; bits &= bits - 1)
            places[found++] = first + __builtin_ctzll(bits);
    }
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

static size_t place_among(const uint64_t *keys, size_t count, uint64_t key) {
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (keys[middle] < key) low = middle + 1;
        else high = middle;
    }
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

static PyMethodDef functions[] = {
    {"find_marks", find_marks, METH_VARARGS, NULL},
    {"find_edges", find_edges, METH_VARARGS, NULL},
    {"find_words", find_words, METH_VARARGS, NULL},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_loops", NULL, 0, functions};

PyMODINIT_FUNC PyInit__loops(void) { return PyModuleDef_Init(&definition); }
