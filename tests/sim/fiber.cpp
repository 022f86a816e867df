#include "sim/fiber.h"

#include <cxxabi.h>
#include <ucontext.h>

#include <exception>
#include <utility>
#include <vector>

namespace sim {
namespace {

constexpr std::size_t stack_size = 256 << 10;
using Stack = std::unique_ptr<char[]>;
thread_local std::vector<Stack> spare_stacks;
thread_local void* entering = nullptr;

}  // namespace

// The C++ ABI keeps the exceptions that are being handled by thread, and a job may pause inside a handler.
struct Exceptions {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

struct Fiber::State {
  std::function<void()> body;
  Stack stack;
  ucontext_t inside, outside;
  Exceptions exceptions;
  std::exception_ptr thrown;
  bool is_running = false, has_ended = false, is_killed = false;
};

Fiber::Fiber(std::function<void()> body) : state_(new State) { state_->body = std::move(body); }

Fiber::~Fiber() {
  if (!state_->stack) return;
  state_->is_killed = true;
  if (!state_->has_ended) resume();
  spare_stacks.push_back(std::move(state_->stack));
}

void Fiber::enter() {
  State& state = *static_cast<State*>(entering);
  try {
    state.body();
  } catch (const Killed&) {
  } catch (...) {
    state.thrown = std::current_exception();
  }
  state.has_ended = true;
}

bool Fiber::resume() {
  State& state = *state_;
  if (!state.stack) {
    if (spare_stacks.empty()) spare_stacks.emplace_back(new char[stack_size]);
    state.stack = std::move(spare_stacks.back());
    spare_stacks.pop_back();
    ::getcontext(&state.inside);
    state.inside.uc_stack = {.ss_sp = state.stack.get(), .ss_flags = 0, .ss_size = stack_size};
    state.inside.uc_link = &state.outside;
    ::makecontext(&state.inside, enter, 0);
    entering = &state;
  }
  auto& of_thread = *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
  std::swap(of_thread, state.exceptions);
  state.is_running = true;
  ::swapcontext(&state.outside, &state.inside);
  state.is_running = false;
  std::swap(of_thread, state.exceptions);
  if (state.thrown) std::rethrow_exception(std::exchange(state.thrown, nullptr));
  return !state.has_ended;
}

void Fiber::pause() {
  ::swapcontext(&state_->inside, &state_->outside);
  if (state_->is_killed) throw Killed{};
}

bool Fiber::is_running() const { return state_->is_running; }

}  // namespace sim
