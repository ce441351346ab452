#include "cli/inputs/times.h"

#include "cli/frame/memory.h"
#include "cli/frame/text.h"
#include "io/text/numbers.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400, LONGEST_STAMP = 80 };

/* Steps within this factor of the usual one are equal: clocks jitter, and months differ. */
static const double JITTER = 1.5;

time_name time_name_of(const char *name) {
    static const char SURE[] =
        "time|timestamp|timestep|date|datetime|step|ds|zeit|datum|uhrzeit|"
        "zeitstempel|zeitpunkt|temps|heure|fecha|hora|tiempo|tijd|tid|czas|время|时间";
    static const char LIKELY[] = "t|k|n|ts|tick|sample|frame|epoch|elapsed|period|schritt|tempo|"
                                 "year|month|week|day|hour|minute|second|seconds|sec|ms|jahr|tag|"
                                 "quarter|quartal|monat|woche|stunde|periode|période|année|annee|"
                                 "trimestre|mois|semaine|jour|tout|obs";
    static const char UNITS[] = "s|ms|us|ns|sec|seconds|min|minutes|h|hours|d|days|utc|time|stamp|"
                                "step|index|no|number";
    short_text folded = text_in_lower_case(name);
    char *lower = folded.text;
    const char *time = strstr(lower, "time");
    bool mentions_time = time && (time == lower || !isalpha((unsigned char)time[4]));
    char *end = lower + strcspn(lower, " _./([");
    const char *rest = end + strspn(end, " _./");
    bool is_whole = strchr("([", *rest) || is_among(rest, UNITS);
    *end = '\0';
    if (is_whole && is_among(lower, SURE))
        return NAMES_TIME;
    return mentions_time || (is_whole && is_among(lower, LIKELY)) ? MAY_NAME_TIME : NAMES_NO_TIME;
}

/* How a time may begin, for strptime, with '-' for any mark between the fields. NULL is a
 * number or a duration, and "" a time of day alone. %u, one digit, stands for a quarter. */
static const char *const FORMATS[] = {
    NULL,    "",       "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%b-%d-%Y", "%b-%d--%Y",
    "%Y-%m", "%m-%Y",  "%b-%y",    "%b-%Y",    "%Y-%b",    "%d%b%Y",   "%YM%m",    "%Y:%m",
    "%YQ%u", "%Y-Q%u", "%Y:Q%u",   "Q%u-%Y",   "%Y-%u",    "%Y:%u",    "%Y%m%d",   "%Y%m"};
enum { FORMAT_COUNT = sizeof FORMATS / sizeof *FORMATS };

/* Most rows share their date with the one above, so the latest is kept. */
typedef struct stamp_reader {
    const char *format;
    char date[LONGEST_STAMP];
    size_t length;
    double midnight;
} stamp_reader;

/* Puts English in place of a German or French month, and returns how many bytes that saves. */
static size_t translate_month(char *date) {
    static const char *const MONTHS[] = {"JAN|JANUAR|JANV|JANVIER",
                                         "FEB|FEBRUAR|FéVR|FéVRIER",
                                         "MAR|MäR|MRZ|MäRZ|MARS",
                                         "APR|AVR|AVRIL",
                                         "MAY|MAI",
                                         "JUN|JUNI|JUIN",
                                         "JUL|JULI|JUIL|JUILLET",
                                         "AUG|AOûT",
                                         "SEP|SEPT|SEPTEMBRE",
                                         "OCT|OKT|OKTOBER|OCTOBRE",
                                         "NOV|NOVEMBRE",
                                         "DEC|DEZ|DEZEMBER|DéC|DéCEMBRE"};
    char *start = date + strspn(date, "0123456789-");
    size_t length = strcspn(start, "0123456789-");
    char word[LONGEST_STAMP];
    (void)snprintf(word, sizeof word, "%.*s", (int)length, start);
    length += strncmp(start + length, "--", 2) == 0; /* the point of an abbreviation */
    for (size_t i = 0; i < sizeof MONTHS / sizeof *MONTHS; i++) {
        if (is_among(word, MONTHS[i])) {
            memcpy(start, MONTHS[i], 3);
            memmove(start + 3, start + length, strlen(start + length) + 1);
            return length - 3;
        }
    }
    return 0;
}

static bool read_date(stamp_reader *self, const char *text) {
    size_t length = self->length;
    if (!*self->format ||
        (length && strncmp(text, self->date, length) == 0 && !isdigit((unsigned char)text[length])))
        return true;
    (void)snprintf(self->date, sizeof self->date, "%s", text);
    for (char *next = self->date; *next; next++)
        *next = (char)(strchr("./, ", *next) ? '-' : toupper((unsigned char)*next));
    size_t saved = strstr(self->format, "%b") ? translate_month(self->date) : 0;
    struct tm date = {.tm_mday = 1};
    const char *end = strptime(self->date, self->format, &date);
    /* Only a year that follows a day and a month may have two digits. */
    bool may_be_short = self->format[1] != 'Y' && strstr(self->format, "%d");
    if (!end || (date.tm_year < -400 && !may_be_short))
        return false;
    if (strstr(self->format, "%u")) {
        if (date.tm_wday < 1 || date.tm_wday > 4)
            return false;
        date.tm_mon = 3 * (date.tm_wday - 1);
    }
    self->length = (size_t)(end - self->date) + saved;
    self->midnight = (double)timegm(&date);
    memcpy(self->date, text, self->length);
    return true;
}

static double take_digits(const char **text) {
    double value = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        value = 10 * value + (**text - '0');
    return value;
}

/* H:M, H:M:S or H:M:S.f, in seconds; NaN if the text starts with none of them. */
static double take_clock(const char **text) {
    double unit = 3600;
    double seconds = unit * take_digits(text);
    while (**text == ':' && unit > 1) {
        ++*text;
        unit /= 60;
        seconds += unit * take_digits(text);
    }
    if (**text == '.' || **text == ',') {
        const char *start = ++*text;
        double digits = take_digits(text);
        seconds += unit * digits / pow(10, (double)(*text - start));
    }
    return unit < 3600 ? seconds : NAN;
}

/* The seconds since midnight, in UTC if a zone follows; NaN if the text is no time of day. */
static double time_of_day(const char *text) {
    double seconds = take_clock(&text);
    text += *text == ' ';
    if (*text && (strncasecmp(text, "AM", 2) == 0 || strncasecmp(text, "PM", 2) == 0)) {
        seconds = fmod(seconds, DAY / 2.0) + (toupper((unsigned char)*text) == 'P') * DAY / 2.0;
        text += 2;
    }
    while (*text == ' ' || isupper((unsigned char)*text))
        text++;
    if (*text == '+' || *text == '-') {
        double sign = *text++ == '+' ? 1 : -1;
        const char *start = text;
        double offset = take_digits(&text);
        offset *= text - start <= 2 ? 100 : 1; /* +01 and +01:00 become +0100 */
        text += *text == ':';
        offset += take_digits(&text);
        seconds -= sign * 60 * (60 * floor(offset / 100) + fmod(offset, 100));
    }
    return *text ? NAN : seconds;
}

/* In seconds, from MATLAB's "0.5 sec" or pandas' "1 days 06:00:00"; NaN if the text is neither. */
static double read_duration(const char *text) {
    static const struct {
        const char *names;
        double seconds;
    } UNITS[] = {{"s|sec", 1}, {"min", 60}, {"h|hr", 3600}, {"day|days", DAY}};
    char amount[LONGEST_STAMP];
    char unit[8];
    int length = 0;
    number parsed;
    if (sscanf(text, "%79s %7s %n", amount, unit, &length) != 2 || !number_parse(amount, &parsed))
        return NAN;
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++)
        if (is_among(unit, UNITS[i].names))
            return parsed.value * UNITS[i].seconds +
                   (text[length] ? time_of_day(text + length) : 0);
    return NAN;
}

/* NaN if the text is not in the reader's format. A week, 2024-01-01/2024-01-07, counts by its
 * start. */
static double read_time(stamp_reader *self, const char *text) {
    number parsed;
    if (!self->format)
        return number_parse(text, &parsed) ? parsed.value : read_duration(text);
    if (!read_date(self, text))
        return NAN;
    const char *clock = text + self->length;
    if (self->length && (!*clock || (*clock == '/' && strlen(clock + 1) == self->length)))
        return self->midnight;
    while (*clock == ' ' || *clock == 'T' || *clock == ',' || *clock == '_')
        clock++;
    return self->midnight + time_of_day(clock);
}

bool time_is_stamp(const char *text) {
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (!isnan(read_time(&(stamp_reader){.format = FORMATS[i]}, text)))
            return i > 0;
    return false;
}

/* What is wrong with the times when they are read in one format. */
typedef struct verdict {
    int64_t row;
    const char *fault; /* NULL if nothing is */
    bool is_read;      /* every time is in that format */
    double step;
} verdict;

static int compare_steps(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* steps[i] leads to row i + 1, and there is space for a second copy of them. */
static verdict judge_steps(double *steps, int64_t count) {
    double least = INFINITY;
    double most = 0;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        if (steps[i] <= 0)
            return (verdict){i + 1, steps[i] < 0 ? "runs backwards" : "repeats", true, 0};
        least = steps[i] < least ? steps[i] : least;
        most = steps[i] > most ? steps[i] : most;
        sum += steps[i];
    }
    if (most >= JITTER * least) {
        double *sorted = memcpy(steps + count, steps, (size_t)count * sizeof *steps);
        qsort(sorted, (size_t)count, sizeof *sorted, compare_steps);
        double usual = sorted[(count - 1) / 2];
        for (int64_t i = 0; i < count; i++)
            if (steps[i] >= JITTER * usual || JITTER * steps[i] < usual * (1 - 1e-9))
                return (verdict){i + 1, steps[i] > usual ? "jumps" : "comes early", true, 0};
    }
    return (verdict){.is_read = true, .step = count ? sum / (double)count : NAN};
}

static verdict judge_format(const char *format, const io_texts *times, const io_texts *days,
                            double *steps) {
    stamp_reader reader = {.format = format};
    double previous = 0;
    for (int64_t row = 0; row < times->count; row++) {
        double now = days
                         ? read_time(&reader, io_text(days, row)) + time_of_day(io_text(times, row))
                         : read_time(&reader, io_text(times, row));
        if (!isfinite(now))
            return (verdict){.row = row, .fault = "is no time"};
        bool passes_midnight = format && !*format && previous - now > DAY / 2.0 && previous < DAY;
        if (row > 0)
            steps[row - 1] = now - previous + (passes_midnight ? DAY : 0);
        previous = now;
    }
    return judge_steps(steps, times->count - 1);
}

/* 01/02/2024 has two readings, and either will do if it makes the steps equal. If none does, the
 * one that gets furthest is reported. */
bool times_check(cli_job *job, const io_table *table, const io_texts *times, const io_texts *days,
                 double *step) {
    double *steps = memory_allocate(job, "the times", 2 * times->count);
    if (!steps)
        return false;
    verdict best = judge_format(FORMATS[0], times, days, steps);
    for (int i = 1; best.fault && i < FORMAT_COUNT; i++) {
        verdict next = judge_format(FORMATS[i], times, days, steps);
        if (!next.fault || (next.is_read == best.is_read ? next.row > best.row : next.is_read))
            best = next;
    }
    free(steps);
    *step = best.step;
    if (!best.fault)
        return true;
    fail(&job->why, EXIT_INVALID, "%s: line %" PRId64 ": ", job->operand,
         table_line(table, best.row));
    if (!best.is_read) {
        return failure_append(
            &job->why,
            "'%.60s' is no time; write times as numbers or like 2024-01-31 "
            "14:30, all in one form, and remove any row that is no step; or remove this column",
            io_text(times, best.row));
    }
    return failure_append(&job->why,
                          "the time %s, from '%.60s' to '%.60s'. Rows must be in the order of "
                          "time and one step apart; if they are, remove this column",
                          best.fault, io_text(times, best.row - 1), io_text(times, best.row));
}
