// Definitions of the libstdc++ symbols that are newer than those Paddle's wheels
// require (GLIBCXX_3.4.22, CXXABI_1.3.11). Recent GCC headers refer to them even
// in C++11 code. With these definitions, which exports.map keeps local, the
// library loads against every libstdc++ that Paddle does, such as conda's.
#include <cxxabi.h>
#include <pthread.h>

#include <condition_variable>
#include <exception>
#include <new>
#include <sstream>
#include <string>

// GLIBCXX_3.4.26 added a default constructor; later versions added string members.
template class std::basic_ostringstream<char>;
template class std::basic_stringstream<char>;
template class std::basic_stringbuf<char>;
template class std::basic_string<char>;

// GLIBCXX_3.4.30.
void std::condition_variable::wait(std::unique_lock<std::mutex>& lock) noexcept(
    noexcept(wait(lock))) {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}

namespace std {
// GLIBCXX_3.4.29.
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
// GLIBCXX_3.4.32. Paddle has already initialized the standard streams.
void ios_base_library_init() {}
}  // namespace std

// CXXABI_1.3.15.
extern "C" void __cxa_call_terminate(void* exception) noexcept {
  abi::__cxa_begin_catch(exception);
  std::terminate();
}

// CXXABI_1.3.13 exported exception_ptr's reference counting. The out-of-line copy
// constructor and destructor of CXXABI_1.3.3 have the same effect.
extern "C" void copy_exception_ptr(void* copy, const std::exception_ptr* source) noexcept;
extern "C" void destroy_exception_ptr(std::exception_ptr* pointer) noexcept;
asm(".symver copy_exception_ptr, _ZNSt15__exception_ptr13exception_ptrC1ERKS0_@CXXABI_1.3.3");
asm(".symver destroy_exception_ptr, _ZNSt15__exception_ptr13exception_ptrD1Ev@CXXABI_1.3.3");

void std::exception_ptr::_M_addref() noexcept {
  void* copy;
  copy_exception_ptr(&copy, this);
}

void std::exception_ptr::_M_release() noexcept { destroy_exception_ptr(this); }
