#include "replay/ub.h"

namespace op_sim::replay {
Pieces Ub::Find(uint64_t address, uint64_t bytes) const
{
    Pieces pieces;
    uint64_t done = address;
    const auto constantUpTo = [&](uint64_t end) {
        if (done < end) {
            pieces.push_back({Value{} + done, end - done});
        }
    };
    origins_.ForEach(address, address + bytes, [&](uint64_t begin, uint64_t end, const Value &origin) {
        if (origin.node && begin < end) {
            constantUpTo(begin);
            pieces.push_back({origin + begin, end - begin});
            done = end;
        }
    });
    constantUpTo(address + bytes);
    return pieces;
}

Pieces Ub::Read(Pieces pieces) const
{
    size_t kept = 0;
    for (Piece &piece : pieces) {
        if (!piece.value.node) {
            piece.value = values.Constant(constants_ + piece.value.offset, piece.bytes);
        }
        if (kept == 0 || !values.Join(pieces[kept - 1], piece)) {
            pieces[kept++] = piece;
        }
    }
    pieces.resize(kept);
    return pieces;
}

void Ub::Write(uint64_t address, const Piece &piece)
{
    const Value origin = piece.value.node ? piece.value + -address : Value{};
    origins_.Update(address, address + piece.bytes, [&](Value &held) { held = origin; });
}

void Ub::WriteAll(uint64_t address, const Pieces &pieces)
{
    for (const Piece &piece : pieces) {
        Write(address, piece);
        address += piece.bytes;
    }
}

bool IsConstant(const Pieces &pieces)
{
    return std::none_of(pieces.begin(), pieces.end(), [](const Piece &piece) { return piece.value.node; });
}
}  // namespace op_sim::replay
