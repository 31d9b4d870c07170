// What each elementwise call does to one element. Unary ones ignore the second argument.

struct Sum {
    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(a + b);
    }
};

struct Product {
    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(a * b);
    }
};

struct BitAnd {
    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(a & b);
    }
};

struct BitOr {
    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(a | b);
    }
};

struct BitNot {
    template <typename T>
    static T Apply(T a, T)
    {
        return static_cast<T>(~a);
    }
};

struct Difference {
    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(a - b);
    }
};

struct Quotient {
    template <typename T>
    static T Apply(T a, T b)
    {
        return a / b;
    }
};

// In these two, NaN wins and -0 is less than 0.
struct Larger {
    template <typename T>
    static T Apply(T a, T b)
    {
        return a != a || a > b || (a == b && !std::signbit(a)) ? a : b;
    }
};

struct Smaller {
    template <typename T>
    static T Apply(T a, T b)
    {
        return a != a || a < b || (a == b && std::signbit(a)) ? a : b;
    }
};

struct Magnitude {
    template <typename T>
    static T Apply(T a, T)
    {
        return std::abs(a);
    }
};

struct Rectified {
    template <typename T>
    static T Apply(T a, T)
    {
        return a <= 0 ? T{0} : a;
    }
};

struct LeakyRectified {
    template <typename T>
    static T Apply(T a, T b)
    {
        return std::signbit(a) ? a * b : a;
    }
};

struct Exponential {
    template <typename T>
    static T Apply(T a, T)
    {
        return std::exp(a);
    }
};

struct Logarithm {
    template <typename T>
    static T Apply(T a, T)
    {
        return std::log(a);
    }
};

struct SquareRoot {
    template <typename T>
    static T Apply(T a, T)
    {
        return std::sqrt(a);
    }
};

struct InverseRoot {
    template <typename T>
    static T Apply(T a, T)
    {
        return 1 / std::sqrt(a);
    }
};

struct Inverse {
    template <typename T>
    static T Apply(T a, T)
    {
        return 1 / a;
    }
};

struct Identity {
    template <typename T>
    static T Apply(T a, T)
    {
        return a;
    }
};
