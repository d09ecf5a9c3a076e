// libtorch's operators, built twice.
//
// "libtorch" is the fastest use of them that we found: one parallel region a step, tensors cut into
// slices that stay in cache from one operator to the next, and fused operators wherever they fit.
// "libtorch-stock" (-DSTOCK) calls what torch.optim and clip_grad_norm_ call, on whole tensors.
// Both wrap tensors and allocate once, and call the CPU kernels directly, past the dispatcher.
#include "gradstep_plugin.h"
#include "peer.h"

#include <ATen/CPUFunctions.h>
#include <ATen/Functions.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace {

namespace op = at::cpu;
using at::Tensor;

#ifdef STOCK
constexpr bool stock = true;
#else
constexpr bool stock = false;
#endif

constexpr int64_t line = 16;              // floats in a cache line
constexpr int64_t cached_slice = 1 << 18; // parameters; 128K to 512K tie, and fewer are slower

int64_t whole_lines(int64_t count) { return (count + line - 1) / line * line; }

struct Slice {
    size_t tensor;
    int64_t begin;
    Tensor w, grads, copy, m, v, average;
    Tensor wide;    // the gradients in f32: `grads` itself, or where they are converted to
    Tensor g;       // the same after clipping
    Tensor scratch; // for the rule
};

// What one thread updates.
struct Share {
    std::vector<Slice> slices;
    Tensor norm = at::zeros({});
    double squares = 0;
};

// Hands out consecutive arrays of one allocation, which is large enough for huge pages.
class Arena {
  public:
    Arena(int64_t floats, int64_t arrays) : memory(at::empty({floats + arrays * 2 * STAGGER})) {}

    Tensor zeros(int64_t count) {
        Tensor array = memory.narrow(0, used + STAGGER, count).zero_();
        used += STAGGER + whole_lines(count);
        return array;
    }

  private:
    Tensor memory;
    int64_t used = 0;
};

Tensor wrap(void *buffer, gradstep_format format, int64_t begin, int64_t count) {
    at::ScalarType type = format == GRADSTEP_FORMAT_BF16  ? at::kBFloat16
                          : format == GRADSTEP_FORMAT_F16 ? at::kHalf
                                                          : at::kFloat;
    return at::from_blob(buffer, {begin + count}, type).narrow(0, begin, count);
}

void set(const Tensor &scalar, double value) { *scalar.data_ptr<float>() = float(value); }

class Optimizer {
  public:
    Optimizer(const gradstep_config &config, const gradstep_tensor *tensors, size_t tensor_count)
        : c(config), shares(stock ? 1 : config.threads) {
        cut(tensors, tensor_count);
        for_each_share([&](Share &share) { allocate(share); });
    }

    void step() {
        set(step_count, double(++steps));
        if (c.clip_norm > 0) {
            for_each_share([&](Share &share) { sum_squares(share); });
            double squares = 0;
            for (const Share &share : shares) squares += share.squares;
            set(clip, std::min(1.0, c.clip_norm / std::sqrt(squares)));
        }
        for_each_share([&](Share &share) {
            for (Slice &slice : share.slices) update(slice);
        });
    }

    void read_average(size_t tensor, float *average) const {
        for (const Share &share : shares)
            for (const Slice &slice : share.slices)
                if (slice.tensor == tensor)
                    std::copy_n(slice.average.data_ptr<float>(), slice.average.numel(),
                                average + slice.begin);
    }

  private:
    const gradstep_config &c;
    std::vector<Share> shares;
    uint64_t steps = 0;
    // Scalars as tensors, which the operators would otherwise allocate on each call.
    Tensor step_count = at::zeros({}), clip = at::ones({});
    Tensor beta2 = at::full({}, c.beta2, at::kFloat), eps = at::full({}, c.eps, at::kFloat);

    bool converts() const { return c.grads != GRADSTEP_FORMAT_F32; }

    // Operators run serially inside this region. With a single share they start their own.
    template <typename Work> void for_each_share(Work work) {
        at::parallel_for(0, int64_t(shares.size()), 1, [&](int64_t begin, int64_t end) {
            c10::InferenceMode no_autograd;
            for (int64_t i = begin; i < end; i++) work(shares[size_t(i)]);
        });
    }

    // Gives each share an equal part of the tensors, laid end to end.
    void cut(const gradstep_tensor *tensors, size_t tensor_count) {
        bool one_pass = is_plain_step(&c) && c.rule != GRADSTEP_RMSPROP && c.rule != GRADSTEP_LION;
        int64_t longest = stock || one_pass ? INT64_MAX : cached_slice;
        int64_t total = 0, placed = 0;
        for (size_t t = 0; t < tensor_count; t++) total += whole_lines(int64_t(tensors[t].count));
        int64_t per_share = whole_lines((total - 1) / int64_t(shares.size()) + 1);

        for (size_t t = 0; t < tensor_count; t++) {
            const gradstep_tensor &tensor = tensors[t];
            for (int64_t begin = 0, end = int64_t(tensor.count); begin < end;) {
                int64_t count = std::min({end - begin, longest, per_share - placed % per_share});
                Slice &slice = shares[size_t(placed / per_share)].slices.emplace_back();
                slice.tensor = t;
                slice.begin = begin;
                slice.w = wrap(tensor.weights, c.weights, begin, count);
                slice.grads = wrap(tensor.grads, c.grads, begin, count);
                if (c.copy != GRADSTEP_FORMAT_NONE)
                    slice.copy = wrap(tensor.copy, c.copy, begin, count);
                begin += count;
                placed += whole_lines(count);
            }
        }
    }

    // On the share's own thread, which thereby touches the pages first.
    void allocate(Share &share) const {
        bool adam = c.rule == GRADSTEP_ADAM || c.rule == GRADSTEP_ADAMW;
        bool has_v = adam || c.rule == GRADSTEP_RMSPROP || c.rule == GRADSTEP_ADAGRAD;
        bool has_m = adam || c.rule == GRADSTEP_MOMENTUM || c.rule == GRADSTEP_HEAVY_BALL ||
                     c.rule == GRADSTEP_LION;
        bool has_average = c.average > 0, keeps_wide = stock && converts();

        int64_t total = 0, longest = 0;
        for (const Slice &slice : share.slices) {
            total += slice.w.numel();
            longest = std::max(longest, slice.w.numel());
        }
        int64_t arrays = has_m + has_v + has_average + keeps_wide;
        Arena arena(arrays * total, arrays * int64_t(share.slices.size()));
        Tensor gradients = at::empty({longest}), scratch = at::empty({longest});

        for (Slice &slice : share.slices) {
            int64_t count = slice.w.numel();
            if (has_m) slice.m = arena.zeros(count);
            if (has_v) slice.v = arena.zeros(count);
            if (has_average) slice.average = arena.zeros(count);
            Tensor cached = gradients.narrow(0, 0, count);
            slice.wide = keeps_wide ? arena.zeros(count) : converts() ? cached : slice.grads;
            slice.g = c.clip_norm > 0 && !stock ? cached : slice.wide;
            slice.scratch = scratch.narrow(0, 0, count);
        }
    }

    // A dot product is twice as fast as the norm operator.
    void sum_squares(Share &share) const {
        double squares = 0;
        for (Slice &slice : share.slices) {
            if (converts()) slice.wide.copy_(slice.grads);
            if (stock)
                squares +=
                    std::pow(op::linalg_vector_norm_out(share.norm, slice.wide).item<double>(), 2);
            else
                squares += op::dot(slice.wide, slice.wide).item<double>();
        }
        share.squares = squares;
    }

    void update(Slice &slice) const {
        bool clips = c.clip_norm > 0;
        if (converts() && !(stock && clips)) slice.wide.copy_(slice.grads);
        if (clips) op::mul_out(slice.g, slice.wide, clip);
        apply_rule(slice);
        if (c.average > 0)
            op::lerp_(slice.average, slice.w, sample_weight(c.start, c.average, steps));
        if (slice.copy.defined()) slice.copy.copy_(slice.w);
    }

    void apply_rule(Slice &s) const {
        switch (c.rule) {
        case GRADSTEP_SGD:
            return descend(s.w, s.g);
        case GRADSTEP_MOMENTUM:
            return op::_fused_sgd_(s.w, s.g, s.m, c.weight_decay, c.beta1, c.lr, c.beta1, false,
                                   false, false);
        case GRADSTEP_HEAVY_BALL:
            return op::_fused_sgd_(s.w, s.g, s.m, c.weight_decay, c.beta1, c.lr, c.dampening,
                                   c.nesterov, false, steps == 1);
        case GRADSTEP_RMSPROP:
            return stock || c.eps_inside ? rmsprop_by_parts(s) : rmsprop_through_adagrad(s);
        case GRADSTEP_ADAGRAD:
            return op::_fused_adagrad_(s.w, s.g, s.v, step_count, c.lr, 0, c.weight_decay, c.eps,
                                       false);
        case GRADSTEP_ADAM:
            return op::_fused_adam_(s.w, s.g, s.m, s.v, {}, step_count, c.lr, c.beta1, c.beta2,
                                    c.weight_decay, c.eps, false, false);
        case GRADSTEP_ADAMW:
            return op::_fused_adamw_(s.w, s.g, s.m, s.v, {}, step_count, c.lr, c.beta1, c.beta2,
                                     c.weight_decay, c.eps, false, false);
        case GRADSTEP_LION:
            op::sign_(op::lerp_out(s.scratch, s.m, s.g, 1 - c.beta1));
            descend(s.w, s.scratch);
            op::lerp_(s.m, s.g, 1 - c.beta2);
            return;
        case GRADSTEP_EMA:
            if (steps == 1) s.w.zero_();
            op::lerp_(s.w, s.g, sample_weight(c.start, c.beta1, steps));
            return;
        }
    }

    // w -= lr·(direction + decay·w), in one pass.
    void descend(const Tensor &w, const Tensor &direction) const {
        op::_fused_sgd_(w, direction, {}, c.weight_decay, 0, c.lr, 0, false, false, false);
    }

    // libtorch has no fused RMSprop, but v/(1 − β₂), once decayed, grows as Adagrad's sum does.
    // This is twice as fast as the parts.
    void rmsprop_through_adagrad(Slice &s) const {
        double root = std::sqrt(1 - c.beta2);
        op::mul_(s.v, beta2);
        op::_fused_adagrad_(s.w, s.g, s.v, step_count, c.lr / root, 0, c.weight_decay, c.eps / root,
                            false);
    }

    void rmsprop_by_parts(Slice &s) const {
        op::addcmul_(op::mul_(s.v, beta2), s.g, s.g, 1 - c.beta2);
        if (c.eps_inside)
            op::addcmul_(s.w, s.g, op::rsqrt_(op::add_out(s.scratch, s.v, eps)), -c.lr);
        else
            op::addcdiv_(s.w, s.g, op::add_(op::sqrt_out(s.scratch, s.v), eps), -c.lr);
    }
};

std::string last_error;

// Keeps exceptions out of the benchmark's C.
template <typename Work> gradstep_plugin_status guarded(Work work) {
    try {
        c10::InferenceMode no_autograd;
        work();
        return GRADSTEP_PLUGIN_OK;
    } catch (const std::exception &error) {
        last_error = error.what();
        return GRADSTEP_PLUGIN_FAILED;
    }
}

bool has_operators(const gradstep_config &c) {
    bool has_momentum = c.rule == GRADSTEP_MOMENTUM || c.rule == GRADSTEP_HEAVY_BALL;
    bool by_parts = c.rule == GRADSTEP_RMSPROP && (stock || c.eps_inside);
    return is_f32_step(&c) && c.rule <= GRADSTEP_EMA && !(has_momentum && c.beta1 == 0) &&
           !(by_parts && c.weight_decay != 0);
}

// On first use libtorch sets OpenMP's team size, which is the benchmark's to set. MKL is left with
// one thread, as it is only called on slices.
void leave_team_size_alone() {
    static bool done = false;
    if (std::exchange(done, true)) return;
    int team = omp_get_max_threads();
    at::set_num_threads(1);
    at::internal::lazy_init_num_threads(); // this plugin's copy of it
    at::get_num_threads();                 // and libtorch's own
    omp_set_num_threads(team);
}

gradstep_plugin_status create(const gradstep_config *config, const gradstep_tensor *tensors,
                              size_t tensor_count, void **handle) {
    if (!has_operators(*config)) {
        last_error = "no operator for one of these options";
        return GRADSTEP_PLUGIN_DECLINED;
    }
    return guarded([&] {
        leave_team_size_alone();
        *handle = new Optimizer(*config, tensors, tensor_count);
    });
}

gradstep_plugin_status step(void *handle) {
    return guarded([&] { static_cast<Optimizer *>(handle)->step(); });
}

gradstep_plugin_status read_average(void *handle, size_t tensor, float *average) {
    return guarded([&] { static_cast<Optimizer *>(handle)->read_average(tensor, average); });
}

} // namespace

const gradstep_plugin *gradstep_plugin_entry() {
    static const gradstep_plugin plugin = {
        .version = GRADSTEP_PLUGIN_VERSION,
        .name = stock ? "libtorch-stock" : "libtorch",
        .create = create,
        .step = step,
        .read_average = read_average,
        .destroy = [](void *handle) { delete static_cast<Optimizer *>(handle); },
        .last_error = [] { return last_error.c_str(); },
    };
    return &plugin;
}
