#include "plot.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "output_file.h"
#include "plot_scripts.h"

extern char **environ;

typedef enum { FORMAT_SVG, FORMAT_PNG, FORMAT_SCRIPT, FORMAT_SVG_ELEMENT } plot_format;

static const char *const extensions[] = {".svg", ".png", ".gp"};

static const struct { const char *name, *text; } scripts[] = {PLOT_SCRIPTS};

static const char *script_text(const char *name) {
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++)
        if (strcmp(scripts[i].name, name) == 0) return scripts[i].text;
    return "exit error 'this build lacks the script'\n";
}

static FILE *temporary_file(void) {
    FILE *file = tmpfile();
    if (file) return file;
    cli_exit(CLI_FAILED, "cannot make a temporary file for a plot: %s", strerror(errno));
}

void plot_begin(plot *figure, const char *script, int width, int height) {
    *figure =
        (plot){.program = temporary_file(), .script = script, .width = width, .height = height};
}

/* No row can pass for the end mark, since text cells start with a quote. */
static void end_table(plot *figure) {
    if (figure->in_table) fputs("END\n", figure->program);
    figure->in_table = figure->in_block = false;
}

static int printable(char c) { return iscntrl((unsigned char)c) ? ' ' : c; }

/* In single quotes gnuplot expands nothing: no backquote, macro or escape. */
void plot_set_text(plot *figure, const char *name, const char *text) {
    end_table(figure);
    fprintf(figure->program, "%s = '", name);
    for (; *text; text++) {
        if (*text == '\'') fputc('\'', figure->program);
        fputc(printable(*text), figure->program);
    }
    fputs("'\n", figure->program);
}

static void write_number(FILE *out, double number) {
    if (isfinite(number))
        fprintf(out, "%.12g", number);
    else
        fputs("NaN", out);
}

void plot_set_number(plot *figure, const char *name, double number) {
    end_table(figure);
    fprintf(figure->program, "%s = ", name);
    write_number(figure->program, number);
    fputc('\n', figure->program);
}

void plot_table(plot *figure, const char *name) {
    end_table(figure);
    fprintf(figure->program, "$%s << END\n", name);
    figure->in_table = true;
}

static void begin_cell(plot *figure) {
    if (figure->in_row) fputc('\t', figure->program);
    figure->in_row = figure->in_block = true;
}

static void plot_cell_number(plot *figure, double number) {
    begin_cell(figure);
    write_number(figure->program, number);
}

/* gnuplot reads octal escapes in a cell after it has found the cell's end. */
static void write_text_cell(plot *figure, const char *text) {
    begin_cell(figure);
    fputc('"', figure->program);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(figure->program, "\\0%03o", (unsigned)*text);
        else
            fputc(printable(*text), figure->program);
    }
    fputc('"', figure->program);
}

void plot_end_row(plot *figure) {
    fputc('\n', figure->program);
    figure->in_row = false;
}

void plot_row(plot *figure, const char *text, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) plot_cell_number(figure, numbers[i]);
    if (text) write_text_cell(figure, text);
    plot_end_row(figure);
}

void plot_point(plot *figure, double x, double y) { PLOT_ROW(figure, NULL, x, y); }

void plot_series(plot *figure, const char *title) {
    if (figure->in_block) fputs("\n\n", figure->program);
    plot_row(figure, title, NULL, 0);
}

static void rewind_written(FILE *temporary) {
    if (!cli_flush(temporary))
        cli_exit(CLI_FAILED, "cannot write a temporary file for a plot: %s", strerror(errno));
    rewind(temporary);
}

static void copy_rest(FILE *from, FILE *to) {
    char buffer[BUFSIZ];
    for (size_t bytes; (bytes = fread(buffer, 1, sizeof buffer, from)) > 0;)
        fwrite(buffer, 1, bytes, to);
}

/* Ends the plot. PNG has twice the pixels, to stay sharp on today's screens. */
static void write_program(plot *figure, plot_format format, FILE *out) {
    fputs("set encoding utf8\n", out);
    if (format == FORMAT_PNG)
        fprintf(out,
                "set terminal pngcairo size %d,%d font 'sans,13' fontscale 1.44 linewidth 2 "
                "pointscale 1.6 background 'white' noenhanced\n",
                2 * figure->width, 2 * figure->height);
    else
        fprintf(out,
                "set terminal svg size %d,%d font 'sans-serif,13' background 'white' noenhanced\n",
                figure->width, figure->height);
    fputs(script_text("style"), out);
    end_table(figure);
    rewind_written(figure->program);
    copy_rest(figure->program, out);
    fclose(figure->program);
    fputs(script_text(figure->script), out);
}

static bool run_gnuplot(FILE *program, FILE *picture) {
    /* A user's ~/.gnuplot could redirect the output or turn markup back on. */
    char name[] = "gnuplot", option[] = "--default-settings";
    char *arguments[] = {name, option, NULL};
    /* In any other encoding, it warns that it can't convert its degree sign. */
    setenv("LC_ALL", "C.UTF-8", 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* In this order, since the picture has descriptor 0 if standard input was closed. */
    posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(program), STDIN_FILENO);
    pid_t child = 0;
    int error = posix_spawnp(&child, name, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);

    int status = 0;
    if (error == 0 && waitpid(child, &status, 0) == child && status == 0) return true;
    /* 127 is how a spawn that had to fork reports a missing program. */
    if (error == ENOENT || (WIFEXITED(status) && WEXITSTATUS(status) == 127))
        cli_error("plots need gnuplot; on Debian or Ubuntu: sudo apt install gnuplot-nox");
    else if (error)
        cli_error("cannot run gnuplot: %s", strerror(error));
    else
        cli_error("gnuplot failed%s%s", WIFSIGNALED(status) ? ": " : "",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
    return false;
}

static bool write_picture(plot *figure, plot_format format, FILE *out) {
    FILE *program = temporary_file(), *picture = temporary_file();
    write_program(figure, format, program);
    rewind_written(program);
    bool drawn = run_gnuplot(program, picture);
    rewind(picture);
    /* The first line is the XML declaration, which has no place inside a page. */
    for (int c = 0; format == FORMAT_SVG_ELEMENT && c != '\n' && c != EOF;) c = fgetc(picture);
    if (drawn) copy_rest(picture, out);
    fclose(program);
    fclose(picture);
    return drawn;
}

static bool open_file(output_file *file, const char *path, plot_format *format) {
    const char *extension = strrchr(path, '.');
    for (*format = FORMAT_SVG; extension && *format <= FORMAT_SCRIPT; ++*format)
        if (strcasecmp(extension, extensions[*format]) == 0) return output_file_open(file, path);
    cli_error("cannot tell a plot's format from \"%s\" (end it in .svg, .png or .gp)", path);
    return false;
}

bool plot_check_path(const char *path) {
    output_file file;
    bool is_open = open_file(&file, path, &(plot_format){0});
    if (is_open) output_file_discard(&file);
    return is_open;
}

bool plot_save(plot *figure, const char *path) {
    output_file file;
    plot_format format = FORMAT_SVG;
    if (!open_file(&file, path, &format)) {
        fclose(figure->program);
        return false;
    }
    if (format == FORMAT_SCRIPT) write_program(figure, format, file.stream);
    if (format == FORMAT_SCRIPT || write_picture(figure, format, file.stream))
        return output_file_commit(&file);
    output_file_discard(&file);
    return false;
}

bool plot_write_svg(plot *figure, FILE *out) {
    return write_picture(figure, FORMAT_SVG_ELEMENT, out);
}
