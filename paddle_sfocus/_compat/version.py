"""The installed Paddle's major version."""

import paddle

IS_PADDLE_3 = int(paddle.version.major) >= 3
