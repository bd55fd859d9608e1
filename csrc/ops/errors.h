// Error reporting through Paddle's exception type.
#pragma once

#include <cstdint>
#include <sstream>
#include <vector>

#include "ops/compat/paddle_headers.h"

namespace sfocus::ops {

// A negative dimension is unknown until a static graph runs.
using Shape = std::vector<int64_t>;

inline std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  stream << '[';
  for (size_t i = 0; i < shape.size(); ++i) stream << (i ? ", " : "") << shape[i];
  return stream << ']';
}

// Throws the concatenated `parts`. Python receives ValueError; PD_CHECK would raise OSError.
template <class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void throw_invalid_argument(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  PADDLE_THROW(phi::errors::InvalidArgument("%s", message.str()));
}

}  // namespace sfocus::ops
