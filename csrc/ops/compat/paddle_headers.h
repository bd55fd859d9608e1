// The Paddle headers that the operators use.
#pragma once

// Paddle's float16.h redefines __SSE2__ as empty, which breaks GCC 16's standard headers
// unless they have all been included before.
#include <bits/stdc++.h>

#include "paddle/phi/api/ext/op_meta_info.h"
#include "paddle/phi/api/include/api.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/enforce.h"
