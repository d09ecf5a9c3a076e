/* A whole step in one call from Python: it checks that nothing has moved, takes the gradients'
 * addresses, and steps. For a small model, those checks would outlast the step if Python made them.
 */
#include <gradstep.h>

#include <sys/types.h>

/* From Python's stable ABI, so that the build needs no headers of Python's. */
typedef struct python_object python_object;
python_object *PyObject_GetAttr(python_object *object, python_object *name);
python_object *PyObject_CallMethod(python_object *object, const char *name, const char *format,
                                   ...);
int PyObject_IsTrue(python_object *object);
python_object *PyList_GetItem(python_object *list, ssize_t index);
ssize_t PyList_Size(python_object *list);
int PyDict_Next(python_object *dict, ssize_t *place, python_object **key, python_object **value);
void Py_IncRef(python_object *object);
void Py_DecRef(python_object *object);
void PyErr_Clear(void);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *thread);

/* DLPack 1's description of a tensor. */
typedef struct {
    char *data;
    int32_t device_type, device_id, dimensions;
    uint8_t kind, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;
enum { DLPACK_CPU = 1, DLPACK_FLOAT = 2, DLPACK_BFLOAT = 4 };

/* The Python module mirrors the next three. */
typedef struct {
    python_object *tensor;
    dlpack_tensor was;
} watched_tensor;

typedef struct {
    python_object *param;
    const dlpack_tensor *weights; /* NULL, like `steps`, until the parameter has state */
    float *steps;                 /* its state["step"] */
    python_object *grad;          /* held during a step */
} parameter;

typedef struct {
    gradstep_optimizer *optimizer;
    const gradstep_config *configs;
    size_t group_count;
    gradstep_tensor *tensors;
    size_t tensor_count;
    parameter *params; /* one for each tensor */
    int (*describe)(python_object *tensor, dlpack_tensor *description);
    python_object *none, *grad_name;
    /* Each ends with a NULL. `items` has what the lists and then the dicts held, a NULL after each.
     */
    python_object *const *lists, *const *dicts, *const *items;
    const watched_tensor *watched;
    size_t with_grads;
    double grad_norm;
} torch_run;

/* Beside gradstep's statuses. Neither has taken a step. */
enum { SOMETHING_MOVED = 100, ODD_GRADIENT = 101 };

static bool containers_are_as_they_were(const torch_run *run) {
    python_object *const *item = run->items, *key, *value;
    for (python_object *const *list = run->lists; *list; list++) {
        for (ssize_t i = 0, size = PyList_Size(*list); i < size; i++)
            if (PyList_GetItem(*list, i) != *item++) return false;
        if (*item++) return false;
    }
    for (python_object *const *dict = run->dicts; *dict; dict++) {
        for (ssize_t place = 0; PyDict_Next(*dict, &place, &key, &value);)
            if (key != *item++ || value != *item++) return false;
        if (*item++) return false;
    }
    return true;
}

/* Whether the tensor is on the CPU, with its elements in the model's order. */
static bool lies_like(const torch_run *run, python_object *tensor, const dlpack_tensor *model,
                      dlpack_tensor *found) {
    if (run->describe(tensor, found) != 0) {
        PyErr_Clear();
        return false;
    }
    if (found->device_type != DLPACK_CPU || found->dimensions != model->dimensions) return false;
    for (int32_t i = 0; i < model->dimensions; i++)
        if (found->shape[i] != model->shape[i] ||
            (model->shape[i] > 1 && found->strides[i] != model->strides[i]))
            return false;
    return true;
}

static bool tensors_are_as_they_were(const torch_run *run) {
    for (const watched_tensor *each = run->watched; each->tensor; each++) {
        const dlpack_tensor *was = &each->was;
        dlpack_tensor now;
        if (!lies_like(run, each->tensor, was, &now) || now.data != was->data ||
            now.byte_offset != was->byte_offset || now.kind != was->kind || now.bits != was->bits)
            return false;
    }
    return true;
}

static gradstep_format format_of(const dlpack_tensor *tensor) {
    if (tensor->kind == DLPACK_BFLOAT) return GRADSTEP_FORMAT_BF16;
    if (tensor->kind != DLPACK_FLOAT) return GRADSTEP_FORMAT_NONE;
    if (tensor->bits == 16) return GRADSTEP_FORMAT_F16;
    return tensor->bits == 32 ? GRADSTEP_FORMAT_F32 : GRADSTEP_FORMAT_NONE;
}

/* The imaginary part of a conjugate is a view that negates, which DLPack doesn't tell. Its strides
 * give it away, unless it has one element. */
static bool is_negating_view(python_object *tensor) {
    python_object *answer = PyObject_CallMethod(tensor, "is_neg", NULL);
    if (!answer) PyErr_Clear();
    bool negates = !answer || PyObject_IsTrue(answer);
    Py_DecRef(answer);
    return negates;
}

/* False for a gradient that the library can't read as it is. */
static bool take_gradient(torch_run *run, size_t index, python_object *given) {
    parameter *each = &run->params[index];
    gradstep_tensor *tensor = &run->tensors[index];
    each->grad = given ? given : PyObject_GetAttr(each->param, run->grad_name);
    Py_IncRef(given);
    tensor->grads = NULL;
    if (each->grad == run->none) return true;
    if (!each->grad) PyErr_Clear();

    dlpack_tensor grad;
    if (!each->grad || !each->weights || !lies_like(run, each->grad, each->weights, &grad) ||
        format_of(&grad) != run->configs[tensor->group].grads || (tensor->count && !grad.data))
        return false;
    if (tensor->count == 1 && is_negating_view(each->grad)) return false;
    /* An empty shard has no address, and must still count its steps as the other shards do. */
    tensor->grads = tensor->count ? grad.data + grad.byte_offset : (void *)run;
    run->with_grads++;
    return true;
}

static gradstep_status step(torch_run *run) {
    /* The user may have written to a count. The library refuses UINT64_MAX. */
    for (size_t i = 0; i < run->tensor_count; i++) {
        const float *steps = run->params[i].steps;
        gradstep_state *state = run->tensors[i].state;
        if (steps && *steps != (float)state->steps)
            state->steps = *steps >= 0 && *steps < 0x1p63F ? (uint64_t)*steps : UINT64_MAX;
    }
    gradstep_status status = gradstep_change(run->optimizer, run->configs, run->group_count,
                                             run->tensors, run->tensor_count);
    if (status == GRADSTEP_OK) status = gradstep_step(run->optimizer);
    if (status < 0) return status;

    for (size_t i = 0; i < run->tensor_count; i++)
        if (run->params[i].steps) *run->params[i].steps = (float)run->tensors[i].state->steps;
    gradstep_info info;
    if (gradstep_get_info(run->optimizer, 0, &info) == GRADSTEP_OK) run->grad_norm = info.grad_norm;
    return status;
}

/* Called with Python's lock held. `grads` is a list that stands in for the parameters' own, or
 * None. */
int gradstep_torch_step(torch_run *run, python_object *grads) {
    if (!containers_are_as_they_were(run) || !tensors_are_as_they_were(run)) return SOMETHING_MOVED;
    bool are_plain = true;
    size_t held = run->with_grads = 0;
    for (; are_plain && held < run->tensor_count; held++)
        are_plain = take_gradient(run, held,
                                  grads == run->none ? NULL : PyList_GetItem(grads, (ssize_t)held));
    int status = ODD_GRADIENT;
    if (are_plain) {
        void *thread = PyEval_SaveThread();
        status = step(run);
        PyEval_RestoreThread(thread);
    }
    while (held > 0) Py_DecRef(run->params[--held].grad);
    return status;
}
