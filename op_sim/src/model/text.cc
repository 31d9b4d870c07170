#include "model/text.h"

namespace op_sim {
std::string TextPart::Concat(std::initializer_list<TextPart> parts)
{
    std::string text;
    for (const TextPart &part : parts) {
        part.append_(text, part.part_);
    }
    return text;
}

void TextPart::AppendChars(std::string &text, const void *part)
{
    text += static_cast<const char *>(part);
}
}  // namespace op_sim
