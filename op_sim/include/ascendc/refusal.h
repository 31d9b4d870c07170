// Declarations that stop the build, with their name, only when a kernel uses them.
#pragma once

namespace AscendC::Detail {
template <typename...>
constexpr bool NEVER = false;

// It takes anything, braces too, but only by conversion. So a kernel's own function of the same name always wins.
struct Any {
    template <typename... Values>
    Any(const Values &...)
    {
    }
};
}  // namespace AscendC::Detail

#define OP_SIM_NOT_MODELLED(what) what " is not modelled; docs/modelled.md lists what is"

// A deduced return type makes the compiler read the body at the call, ahead of any error that follows from it.
#define OP_SIM_REFUSAL(Name)                                                                            \
    auto Name(Detail::Any = {}, Detail::Any = {}, Detail::Any = {}, Detail::Any = {}, Detail::Any = {}, \
              Detail::Any = {}, Detail::Any = {}, Detail::Any = {}, Detail::Any = {}, Detail::Any = {})
#define OP_SIM_REFUSING_BODY(text)                                        \
    {                                                                     \
        static_assert(Detail::NEVER<Rest...>, OP_SIM_NOT_MODELLED(text)); \
        return 0;                                                         \
    }

#define OP_SIM_REFUSE_MEMBER(Class, Name) \
    template <typename... Rest>           \
    OP_SIM_REFUSAL(Name)                  \
    const OP_SIM_REFUSING_BODY(#Class "::" #Name)

// One overload for each way in which template arguments mix types and values.
#define OP_SIM_REFUSE(Name)                                                                    \
    template <typename... Rest>                                                                \
    OP_SIM_REFUSAL(Name)                                                                       \
    OP_SIM_REFUSING_BODY(#Name) template <auto, auto..., typename... Rest>                     \
    OP_SIM_REFUSAL(Name)                                                                       \
    OP_SIM_REFUSING_BODY(#Name) template <typename, auto, auto..., typename... Rest>           \
    OP_SIM_REFUSAL(Name)                                                                       \
    OP_SIM_REFUSING_BODY(#Name) template <typename, typename, auto, auto..., typename... Rest> \
    OP_SIM_REFUSAL(Name)                                                                       \
    OP_SIM_REFUSING_BODY(#Name)

#define OP_SIM_REFUSE_STRUCT(Name)                                             \
    struct Name {                                                              \
        template <typename... Rest>                                            \
        Name(const Rest &...)                                                  \
        {                                                                      \
            static_assert(Detail::NEVER<Rest...>, OP_SIM_NOT_MODELLED(#Name)); \
        }                                                                      \
    };
