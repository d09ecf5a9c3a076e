#include <stdlib.h>
#include <string.h>

#include "suites.h"
#include "workload.h"

/* Returns the fault, or "". */
static short_text read_text(const char *text, workload *list) {
    FILE *in = tmpfile();
    fputs(text, in);
    rewind(in);
    *list = (workload){0};
    short_text fault = shapes_read(in, list);
    fclose(in);
    return fault;
}

static void models_have_their_published_sizes(void **state) {
    (void)state;
    static const struct {
        const char *name;
        size_t tensors, params;
    } published[] = {{"mlp", 4, 101770},
                     {"resnet20", 59, 269722},
                     {"resnet50", 161, 25557032},
                     {"gpt2", 148, 124439808}};
    for (size_t i = 0; i < sizeof published / sizeof *published; i++) {
        workload model = workload_model("--model", published[i].name);
        assert_int_equal(model.tensor_count, published[i].tensors);
        assert_int_equal(model.params, published[i].params);
        free(model.counts);
    }
}

static void shapes_read_alike_however_they_are_written(void **state) {
    (void)state;
    static const char *const files[] = {
        "64x3x7x7\n64\n",
        "(64 3 7 7)\n\n\n64",
        "\xef\xbb\xbf"
        "64X3X7X7\r\n64\r\n",
        "My model\rname,shape\rconv,64*3*7*7\rbias,64\r",
        "# 2 tensors\nlayer1.0.conv.weight torch.Size([64, 3, 7, 7])\n0.bias torch.Size([64]) # "
        "last",
        "torch.Size([64, 3, 7, 7])\n[ 64 ]\n",
        "conv: (64, 3, 7, 7)\nbias: (64,)\n",
        "\"conv\";\"64 x 3 x 7 x 7\";\n;;\n\"bias\";\"64\";\n",
        "_conv\t[64,3,7,7]\nx\t64\t\t\t\n",
        "conv torch.Size([64, 3, 7, 7]) torch.bfloat16 cuda:0 True\n"
        "bias torch.Size([64]), dtype=torch.float32, device='cuda:0', requires_grad=False\n",
        "conv/kernel:0 (7, 7, 3, 64) <dtype: 'float32'>\nconv/bias:0 (64,) float32 trainable\n",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        workload list;
        short_text fault = read_text(files[i], &list);
        if (*fault.text) fail_msg("file %zu: %s", i, fault.text);
        assert_int_equal(list.tensor_count, 2);
        assert_int_equal(list.counts[0], 9408);
        assert_int_equal(list.counts[1], 64);
        free(list.counts);
    }
}

static void a_shape_can_repeat_or_be_a_scalar(void **state) {
    (void)state;
    workload list;
    assert_string_equal(read_text("scale ()\n4x4 repeat 10000\n", &list).text, "");
    assert_int_equal(list.tensor_count, 10001);
    assert_int_equal(list.params, 160001);
    free(list.counts);
}

static void empty_tensors_are_left_out(void **state) {
    (void)state;
    workload list;
    assert_string_equal(read_text("fc1.weight torch.Size([128, 784]) torch.float32\n"
                                  "dense/kernel:0 (128, 10)\n"
                                  "unused torch.Size([0])\n",
                                  &list)
                            .text,
                        "");
    assert_int_equal(list.tensor_count, 2);
    assert_int_equal(list.params, 101632);
    free(list.counts);
}

static void a_total_is_no_tensor(void **state) {
    (void)state;
    static const char *const totals[] = {"Total 100480", "Summe: 100480", "total_trainable 128"};
    workload list;
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++) {
        char text[64];
        snprintf(text, sizeof text, "fc1.weight 128x784\nfc1.bias 128\n%s\n", totals[i]);
        short_text fault = read_text(text, &list);
        assert_memory_equal(fault.text, "3: ", 3);
        assert_non_null(strstr(fault.text, totals[i]));
        free(list.counts);
    }
    assert_string_equal(read_text("a 64\nb 64\nfc.bias 128\ntotal (256)\n512\n", &list).text, "");
    assert_int_equal(list.params, 1024);
    free(list.counts);
}

static void doubtful_shapes_are_refused_with_line_and_cause(void **state) {
    (void)state;
    static const struct {
        const char *text, *cause;
    } files[] = {
        {"8\n1,024\n", "thousands"},
        {"8\nembedding 50,257\n", "thousands"},
        {"\nGPT 2\n8\n", "may be a title"},
        {"8\n50,257 x 768\n", "thousands"},
        {"8\n(50,257, 768)\n", "separators differ"},
        {"name,rows,cols,numel\nfc1.weight,32,16,512\nfc1.bias,32,1,32\n", "counts"},
        {"8\n2 64 3\n", "follows the shape"},
        {"8\nconv,64x3,192\n", "follows the shape"},
        {"8\n(64, 3) x12\n", "follows the shape"},
        {"8\nembedding 38 million\n", "follows the shape"},
        {"8\n(64, 3\n", "expected a shape"},
        {"8\nconv,\"64,3\",192\n", "follows the shape"},
        {"8\n4K 16\n", "follows the shape"},
        {"8\n1.5\n", "follows the shape"},
        {"8\n64x\n", "follows the shape"},
        {"8\n-3 4\n", "expected a shape"},
        {"8\nbias\n", "expected a shape"},
        {"8\n(1,024)\n", "expected a shape"},
        {"8\n99999999999999999999999\n", "2^44"},
        {"8\n4294967296x4294967296\n", "2^44"},
        {"8\n1 repeat 1000000\n", "tensors"},
        {"title\n", "no tensors"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        workload list;
        short_text fault = read_text(files[i].text, &list);
        if (!strstr(fault.text, files[i].cause)) fail_msg("file %zu: %s", i, fault.text);
        assert_memory_equal(fault.text, "2: ", 3);
        free(list.counts);
    }
}

int test_workloads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_have_their_published_sizes),
        cmocka_unit_test(shapes_read_alike_however_they_are_written),
        cmocka_unit_test(a_shape_can_repeat_or_be_a_scalar),
        cmocka_unit_test(empty_tensors_are_left_out),
        cmocka_unit_test(a_total_is_no_tensor),
        cmocka_unit_test(doubtful_shapes_are_refused_with_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
