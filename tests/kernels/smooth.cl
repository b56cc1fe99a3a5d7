// The helpers take generic pointers, so clang makes every access in them a flat one.

static inline float sum(const float *from, const float *to) {
    float total = 0;
    for (const float *at = from; at != to; at++)
        total += *at;
    return total;
}

static inline void scale(float *to, const float *from, float factor) {
    *to = *from * factor;
}

kernel void smooth(global float *out, global const float *in, local float *tile, int width, int upper) {
    int lane = __builtin_amdgcn_workitem_id_x();
    scale(tile + lane, in + lane, 0.5f);
    __builtin_amdgcn_s_barrier();
    const float *row = upper ? (const float *)tile : (const float *)tile + width;
    float total = sum(row, row + width);
    scale(out + lane, &total, 2.0f);
}
