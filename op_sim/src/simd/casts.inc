// The common casts, as part of loops.inc. Those with a float on either side go through float, which holds every source
// here but int32 exactly; that one is only cast to float. rare_casts.h has the others.

constexpr size_t CAST_BATCH = 256;

template <typename From>
void Widen(const void *source, float *floats)
{
    const auto *from = static_cast<const From *>(source);
    if constexpr (std::is_same_v<From, Half>) {
        for (size_t i = 0; i < CAST_BATCH; i += HALF_GROUP) {
            WidenGroup(from + i, floats + i);
        }
    } else if constexpr (std::is_same_v<From, Bfloat16>) {
        for (size_t i = 0; i < CAST_BATCH; ++i) {
            floats[i] = Bfloat16ToFloat(ElementAt<uint16_t>(from, i));
        }
    } else {
        for (size_t i = 0; i < CAST_BATCH; ++i) {
            floats[i] = static_cast<float>(ElementAt<From>(from, i));
        }
    }
}

template <Round round>
float RoundToWhole(float value)
{
    switch (round) {
        case Round::FLOOR: return __builtin_floorf(value);
        case Round::CEIL: return __builtin_ceilf(value);
        case Round::ROUND: return __builtin_roundf(value);
        case Round::TRUNC: return __builtin_truncf(value);
        default: return __builtin_nearbyintf(value);
    }
}

// Casts to integers saturate in every mode, and NaN becomes 0.
template <typename To, Round round>
void NarrowToInteger(float *floats, void *dst)
{
    constexpr bool full = sizeof(To) == sizeof(int32_t);
    constexpr float low = std::numeric_limits<To>::min();
    constexpr float high =
        full ? 0x1.FFFFFEp30F : static_cast<float>(std::numeric_limits<To>::max());  // a float holds no 2^31 - 1
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < CAST_BATCH; ++i) {
        const float whole = RoundToWhole<round>(floats[i]);
        const float number = whole == whole ? whole : 0.0F;
        const float above = number < low ? low : number;
        const auto value = static_cast<int32_t>(above > high ? high : above);
        SetElement(dst, i, static_cast<To>(full && above > high ? INT32_MAX : value));
    }
}

template <typename To, bool saturate>
void NarrowToFloat(float *floats, void *dst)
{
    if constexpr (saturate) {
        for (size_t i = 0; i < CAST_BATCH; ++i) {
            floats[i] = Saturate(floats[i], std::is_same_v<To, Half> ? HALF_MAX : BFLOAT16_MAX);
        }
    }
    if constexpr (std::is_same_v<To, Half>) {
        for (size_t i = 0; i < CAST_BATCH; i += HALF_GROUP) {
            NarrowGroup(floats + i, static_cast<Half *>(dst) + i);
        }
    } else if constexpr (std::is_same_v<To, Bfloat16>) {
        for (size_t i = 0; i < CAST_BATCH; ++i) {
            SetElement<uint16_t>(dst, i, FloatToBfloat16(floats[i]));
        }
    } else {
        std::memcpy(dst, floats, CAST_BATCH * sizeof(float));
    }
}

template <typename From, typename To, void (*narrow)(float *, void *)>
void Convert(void *dst, const void *source, const void *, uint64_t, size_t count)
{
    alignas(64) float floats[CAST_BATCH];
    size_t i = 0;
    for (; i + CAST_BATCH <= count; i += CAST_BATCH) {
        Widen<From>(static_cast<const From *>(source) + i, floats);
        narrow(floats, static_cast<To *>(dst) + i);
    }
    if (i < count) {
        float tail[CAST_BATCH] = {};
        std::memcpy(tail, static_cast<const From *>(source) + i, (count - i) * sizeof(From));
        Widen<From>(tail, floats);
        narrow(floats, tail);
        std::memcpy(static_cast<To *>(dst) + i, static_cast<void *>(tail), (count - i) * sizeof(To));
    }
}

template <typename From, typename To>
Loop CastToInteger(Round round)
{
    switch (round) {
        case Round::FLOOR: return Convert<From, To, NarrowToInteger<To, Round::FLOOR>>;
        case Round::CEIL: return Convert<From, To, NarrowToInteger<To, Round::CEIL>>;
        case Round::ROUND: return Convert<From, To, NarrowToInteger<To, Round::ROUND>>;
        case Round::TRUNC: return Convert<From, To, NarrowToInteger<To, Round::TRUNC>>;
        default: return Convert<From, To, NarrowToInteger<To, Round::RINT>>;
    }
}

template <typename From, typename To>
Loop CastToFloat(Round round, bool saturate)
{
    if (round != Round::NONE && round != Round::RINT) {
        return nullptr;
    }
    return saturate ? Convert<From, To, NarrowToFloat<To, true>> : Convert<From, To, NarrowToFloat<To, false>>;
}

// Between int32 and int64, of which the first bounds both.
template <typename From, typename To>
void Resize(void *dst, const void *source, const void *, uint64_t, size_t count)
{
    // Not marked independent, since a narrowing cast may work in place.
    for (size_t i = 0; i < count; ++i) {
        const From value = ElementAt<From>(source, i);
        const From above = value < INT32_MIN ? INT32_MIN : value;
        SetElement(dst, i, static_cast<To>(above > INT32_MAX ? INT32_MAX : above));
    }
}

Loop FindCommonCast(Dtype from, Dtype to, Round round, bool saturate)
{
    switch (Pair(from, to)) {
        case Pair(Dtype::INT8, Dtype::FLOAT16): return CastToFloat<int8_t, Half>(round, false);
        case Pair(Dtype::UINT8, Dtype::FLOAT16): return CastToFloat<uint8_t, Half>(round, false);
        case Pair(Dtype::INT16, Dtype::FLOAT16): return CastToFloat<int16_t, Half>(round, false);
        case Pair(Dtype::INT16, Dtype::FLOAT32): return CastToFloat<int16_t, float>(round, false);
        case Pair(Dtype::INT32, Dtype::FLOAT32): return CastToFloat<int32_t, float>(round, false);
        case Pair(Dtype::FLOAT16, Dtype::FLOAT32): return CastToFloat<Half, float>(round, false);
        case Pair(Dtype::BFLOAT16, Dtype::FLOAT32): return CastToFloat<Bfloat16, float>(round, false);
        case Pair(Dtype::FLOAT32, Dtype::FLOAT16): return CastToFloat<float, Half>(round, saturate);
        case Pair(Dtype::FLOAT32, Dtype::BFLOAT16): return CastToFloat<float, Bfloat16>(round, saturate);
        case Pair(Dtype::FLOAT16, Dtype::INT8): return CastToInteger<Half, int8_t>(round);
        case Pair(Dtype::FLOAT16, Dtype::UINT8): return CastToInteger<Half, uint8_t>(round);
        case Pair(Dtype::FLOAT16, Dtype::INT16): return CastToInteger<Half, int16_t>(round);
        case Pair(Dtype::FLOAT16, Dtype::INT32): return CastToInteger<Half, int32_t>(round);
        case Pair(Dtype::FLOAT32, Dtype::INT16): return CastToInteger<float, int16_t>(round);
        case Pair(Dtype::FLOAT32, Dtype::INT32): return CastToInteger<float, int32_t>(round);
        case Pair(Dtype::INT32, Dtype::INT64): return Resize<int32_t, int64_t>;
        case Pair(Dtype::INT64, Dtype::INT32): return Resize<int64_t, int32_t>;
        default: return nullptr;
    }
}

Loop FindCast(Dtype from, Dtype to, Round round, bool saturate)
{
    const Loop common = FindCommonCast(from, to, round, saturate);
    return common != nullptr ? common : FindRareCast(from, to, round, saturate);
}
