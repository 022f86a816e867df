// spdlog's code for the static build, since distributions ship it only as a shared library and as headers.
// Compiling it here, once, halves the compile time of every file that logs.

#include <spdlog/details/null_mutex.h>
#include <spdlog/spdlog.h>

#include <mutex>

// clang-format off
#include <spdlog/spdlog-inl.h>
#include <spdlog/common-inl.h>
#include <spdlog/cfg/helpers-inl.h>
#include <spdlog/details/backtracer-inl.h>
#include <spdlog/details/log_msg-inl.h>
#include <spdlog/details/log_msg_buffer-inl.h>
#include <spdlog/details/os-inl.h>
#include <spdlog/details/periodic_worker-inl.h>
#include <spdlog/details/registry-inl.h>
#include <spdlog/logger-inl.h>
#include <spdlog/pattern_formatter-inl.h>
#include <spdlog/sinks/ansicolor_sink-inl.h>
#include <spdlog/sinks/base_sink-inl.h>
#include <spdlog/sinks/sink-inl.h>
#include <spdlog/sinks/stdout_color_sinks-inl.h>
#include <spdlog/sinks/stdout_sinks-inl.h>
// clang-format on

namespace spdlog {

template class sinks::base_sink<std::mutex>;
template class sinks::base_sink<details::null_mutex>;

template class sinks::stdout_sink_base<details::console_mutex>;
template class sinks::stderr_sink<details::console_mutex>;
template std::shared_ptr<logger> stderr_logger_mt<synchronous_factory>(const std::string&);

template class sinks::stdout_sink_base<details::console_nullmutex>;
template class sinks::stderr_sink<details::console_nullmutex>;
template std::shared_ptr<logger> stderr_logger_st<synchronous_factory>(const std::string&);

template class sinks::ansicolor_sink<details::console_mutex>;
template class sinks::ansicolor_stderr_sink<details::console_mutex>;
template std::shared_ptr<logger> stderr_color_mt<synchronous_factory>(const std::string&, color_mode);

template class sinks::ansicolor_sink<details::console_nullmutex>;
template class sinks::ansicolor_stderr_sink<details::console_nullmutex>;
template std::shared_ptr<logger> stderr_color_st<synchronous_factory>(const std::string&, color_mode);

}  // namespace spdlog
