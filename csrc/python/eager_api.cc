// The dygraph entry points, and the only code that requires CPython.
//
// Paddle's own dygraph route for custom operators copies its table of all of them
// on every call, and its autograd node ignores no_grad, stops at the second order
// and aborts on a freed graph. These functions call the kernels directly, and
// paddle_sfocus/_compat/autograd.py records the gradient.
#include <sys/types.h>

#include <exception>

#include "ops/kernels.h"

// Declarations from CPython's stable ABI and from Paddle's pybind headers.
// Including those would require users to install Python's development headers.
using PyObject = struct _object;
constexpr int kVariadicArguments = 1, kOneArgument = 8;  // METH_VARARGS and METH_O
extern "C" {
struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* arguments);
  int flags = kVariadicArguments;
  const char* docstring = nullptr;
};
extern PyObject _Py_NoneStruct, *PyExc_TypeError, *PyExc_RuntimeError;
int PyArg_ParseTuple(PyObject*, const char*, ...);
int PyArg_Parse(PyObject*, const char*, ...);
PyObject* Py_BuildValue(const char*, ...);
ssize_t PyTuple_Size(PyObject*);
PyObject* PyTuple_GetItem(PyObject*, ssize_t);
void PyErr_SetString(PyObject*, const char*);
int PyModule_AddFunctions(PyObject*, PyMethodDef*);
struct _ts* PyEval_SaveThread();
void PyEval_RestoreThread(struct _ts*);
}

namespace paddle::pybind {
bool PyCheckTensor(PyObject*);
Tensor& CastPyArg2Tensor(PyObject*, ssize_t position);
PyObject* ToPyObject(const Tensor&, bool none_if_uninitialized);
void ThrowExceptionToPython(std::exception_ptr);
}  // namespace paddle::pybind

namespace sfocus::python {
namespace {

using ops::OptionalTensor;
using paddle::Tensor;

// Converters for PyArg_ParseTuple's "O&". Each returns 0 after setting a Python exception.
int convert_tensor(PyObject* object, Tensor* tensor) {
  if (!paddle::pybind::PyCheckTensor(object)) {
    PyErr_SetString(PyExc_TypeError, "expected a dygraph tensor, got a static graph's variable");
    return 0;
  }
  *tensor = paddle::pybind::CastPyArg2Tensor(object, 0);
  return 1;
}

int convert_optional_tensor(PyObject* object, OptionalTensor* tensor) {
  if (object == &_Py_NoneStruct) return 1;
  *tensor = Tensor();
  return convert_tensor(object, tensor->get_ptr());
}

int convert_optional_double(PyObject* object, std::optional<double>* value) {
  return object == &_Py_NoneStruct || PyArg_Parse(object, "d", &value->emplace());
}

template <class Integer>
int convert_tuple(PyObject* tuple, std::vector<Integer>* values) {
  const char* const format = sizeof(Integer) == sizeof(int) ? "i" : "L";
  const ssize_t size = PyTuple_Size(tuple);
  for (ssize_t i = 0; i < size; ++i) {
    if (!PyArg_Parse(PyTuple_GetItem(tuple, i), format, &values->emplace_back())) return 0;
  }
  return size >= 0;
}

int convert_optional_shape(PyObject* object, ops::OptionalShape* shape) {
  if (object == &_Py_NoneStruct) return 1;
  *shape = ops::Shape();
  return convert_tuple(object, shape->get_ptr());
}

class ScopedGilRelease {
 public:
  ScopedGilRelease() : thread_state_(PyEval_SaveThread()) {}
  ~ScopedGilRelease() noexcept(false) { PyEval_RestoreThread(thread_state_); }

 private:
  struct _ts* const thread_state_;
};

// Runs `kernel` without the GIL. Returns None, its only output, or a tuple of its two.
template <class Kernel>
PyObject* invoke_kernel(Kernel kernel) {
  try {
    const std::vector<Tensor> outputs = (ScopedGilRelease(), kernel());
    const auto wrap = [&](int index) { return paddle::pybind::ToPyObject(outputs[index], false); };
    if (outputs.empty()) return Py_BuildValue("");
    return outputs.size() == 1 ? wrap(0) : Py_BuildValue("NN", wrap(0), wrap(1));
  } catch (const std::exception&) {
    try {
      // Translates Paddle's exception types, and rethrows all others.
      paddle::pybind::ThrowExceptionToPython(std::current_exception());
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
  }
}

// The arguments of sfocus_mask and, with `floor`, those of sfocus_cube.
struct SelectionArguments {
  Tensor x;
  OptionalTensor lengths;
  int axis;
  std::vector<int> indexes;
  const char *ties, *floor = "";

  bool parse(PyObject* arguments) {
    return PyArg_ParseTuple(arguments, "O&O&iO&s|s", convert_tensor, &x, convert_optional_tensor,
                            &lengths, &axis, convert_tuple<int>, &indexes, &ties, &floor);
  }
};

PyObject* call_mask(PyObject*, PyObject* arguments) {
  SelectionArguments parsed;
  if (!parsed.parse(arguments)) return nullptr;
  return invoke_kernel([&] {
    return ops::MaskKernel(parsed.x, parsed.lengths, parsed.axis, parsed.indexes, parsed.ties);
  });
}

PyObject* call_focus_cube(PyObject*, PyObject* arguments) {
  SelectionArguments parsed;
  if (!parsed.parse(arguments)) return nullptr;
  return invoke_kernel([&] {
    return ops::FocusCubeKernel(parsed.x, parsed.lengths, parsed.axis, parsed.indexes, parsed.ties,
                                parsed.floor);
  });
}

PyObject* call_focus_cube_grad(PyObject*, PyObject* arguments) {
  Tensor out_grad, match_indices;
  OptionalTensor lengths;
  int axis;
  const char* floor;
  if (!PyArg_ParseTuple(arguments, "O&O&O&is", convert_tensor, &out_grad, convert_optional_tensor,
                        &lengths, convert_tensor, &match_indices, &axis, &floor)) {
    return nullptr;
  }
  return invoke_kernel(
      [&] { return ops::FocusCubeGradKernel(out_grad, lengths, match_indices, axis, floor); });
}

PyObject* call_greedy_match(PyObject*, PyObject* arguments) {
  Tensor x;
  OptionalTensor lengths;
  const char* ties;
  std::optional<double> threshold;
  int maximize, return_scores;
  if (!PyArg_ParseTuple(arguments, "O&O&sO&pp", convert_tensor, &x, convert_optional_tensor,
                        &lengths, &ties, convert_optional_double, &threshold, &maximize,
                        &return_scores)) {
    return nullptr;
  }
  return invoke_kernel([&] {
    return ops::compute_greedy_match(x, lengths, ties, threshold, maximize, return_scores);
  });
}

// Returns None for anything but a dense dygraph tensor that holds data.
PyObject* get_dense_dtype_name(PyObject*, PyObject* object) {
  if (!paddle::pybind::PyCheckTensor(object)) return Py_BuildValue("");
  const Tensor& tensor = paddle::pybind::CastPyArg2Tensor(object, 0);
  if (!tensor.is_dense_tensor() || !tensor.initialized()) return Py_BuildValue("");
  try {
    return Py_BuildValue("s", phi::DataTypeToString(tensor.dtype()).c_str());
  } catch (const std::exception&) {
    return Py_BuildValue("");  // Paddle has no name for this dtype.
  }
}

// The next two functions take shapes in place of tensors, and only validate.

PyObject* validate_cube(PyObject*, PyObject* arguments) {
  ops::Shape shape;
  ops::OptionalShape lengths_shape;
  int axis;
  std::vector<int> indexes;
  const char *ties, *floor = "0";
  if (!PyArg_ParseTuple(arguments, "O&O&iO&s|s", convert_tuple<int64_t>, &shape,
                        convert_optional_shape, &lengths_shape, &axis, convert_tuple<int>, &indexes,
                        &ties, &floor)) {
    return nullptr;
  }
  return invoke_kernel([&] {
    ops::FocusCubeInferShape(shape, lengths_shape, axis, indexes, ties, floor);
    return std::vector<Tensor>();
  });
}

PyObject* validate_scores(PyObject*, PyObject* arguments) {
  ops::Shape shape;
  ops::OptionalShape lengths_shape;
  const char* ties;
  if (!PyArg_ParseTuple(arguments, "O&O&s", convert_tuple<int64_t>, &shape, convert_optional_shape,
                        &lengths_shape, &ties)) {
    return nullptr;
  }
  return invoke_kernel([&] {
    ops::GreedyMatchInferShape(shape, lengths_shape, ties);
    return std::vector<Tensor>();
  });
}

PyMethodDef methods[] = {{"sfocus_mask", call_mask},
                         {"sfocus_cube", call_focus_cube},
                         {"sfocus_cube_grad", call_focus_cube_grad},
                         {"sfocus_match", call_greedy_match},
                         {"get_dense_dtype_name", get_dense_dtype_name, kOneArgument},
                         {"validate_cube", validate_cube},
                         {"validate_scores", validate_scores},
                         {}};

}  // namespace
}  // namespace sfocus::python

// Adds the functions above to `module`. Returns 0 on success.
extern "C" int sfocus_add_eager_functions(PyObject* module) {
  return PyModule_AddFunctions(module, sfocus::python::methods);
}
