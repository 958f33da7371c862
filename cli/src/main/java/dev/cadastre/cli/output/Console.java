package dev.cadastre.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.Report;
import dev.cadastre.internal.text.Visible;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Results go to standard output; progress, notices and errors go to standard error. */
public final class Console implements Listener {
  /** The exit codes. */
  public static final int FAILURE = 1;

  public static final int BAD_INPUT = 2;

  /** Where output is no terminal, a step is only worth a line once the run has taken this long. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** Lines of progress lie a tenth of the run's time apart, but no more than this. */
  private static final Duration LONGEST_GAP = Duration.ofSeconds(30);

  private static final Duration REDRAW = Duration.ofMillis(100);

  /** A line of {@code --verbose}, with its level and its message. */
  private static final Pattern LOGGED = Pattern.compile("(?s)\\d+ (DEBUG|INFO|WARN) (\\S+ - .*)");

  private final InputStream in;
  private final PrintWriter out;
  private final PrintWriter err;
  private final long start = System.nanoTime();
  private final CountDownLatch stopped = new CountDownLatch(1);
  private Step shown = new Step("", 0, null, Optional.empty());
  private long shownAt = start;
  private volatile boolean reading;
  private boolean terminal;
  private boolean barShown;
  private boolean json;

  public Console(InputStream in, OutputStream out, OutputStream err, boolean terminal) {
    this.in = in;
    this.out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(out, UTF_8), 1 << 16));
    this.err = new PrintWriter(new OutputStreamWriter(err, UTF_8), true);
    this.terminal = terminal;
  }

  public static Console standard() {
    return new Console(
        System.in,
        new FileOutputStream(FileDescriptor.out),
        System.err,
        Boolean.getBoolean("cadastre.terminal"));
  }

  /** Makes what loggers and libraries print follow the rules of this console's own messages. */
  public void captureSystemErr() {
    System.setErr(new PrintStream(new LogLines(this::logged), true, UTF_8));
  }

  /** Standard input, to its end or up to a length. */
  public byte[] read(int most) throws IOException {
    reading = true;
    try {
      return in.readNBytes(most);
    } finally {
      reading = false;
    }
  }

  /** Whether the run waits for input, which no cancellation can end. */
  public boolean isReading() {
    return reading;
  }

  /** Whether results go to a terminal. The launcher knows that even if the input is a pipe. */
  boolean isOutTerminal() {
    return Boolean.getBoolean("cadastre.terminal.out") || isInteractive();
  }

  public synchronized PrintWriter out() {
    clearBar();
    return out;
  }

  public PrintWriter err() {
    return err;
  }

  /** Whether a person is at the keyboard. */
  @SuppressWarnings("SystemConsoleNull") // Java 17 lacks isTerminal, so it is looked up.
  public boolean isInteractive() {
    java.io.Console system = in == System.in ? System.console() : null;
    try {
      return system != null
          && (Boolean) java.io.Console.class.getMethod("isTerminal").invoke(system);
    } catch (ReflectiveOperationException e) {
      return true;
    }
  }

  /** Asks a question, and says whether a person answered yes. */
  public boolean confirms(String question) {
    reading = true;
    try {
      return isInteractive()
          && "yes".equalsIgnoreCase(requireNonNull(System.console()).readLine(question));
    } finally {
      reading = false;
    }
  }

  /** The log's lines would run into the progress bar. */
  public synchronized void hideBar() {
    terminal = false;
  }

  /** Chooses whether every message is a line of JSON, for a scheduler or a log collector. */
  public synchronized void logAsJson(boolean on) {
    json = on;
  }

  @Override
  public void progress(String step, double done) {
    show(new Step(step, done, null, Optional.empty()));
  }

  @Override
  public void rewriting(String table, String step, double done, Optional<Duration> left) {
    show(new Step(step, done, table, left));
  }

  private synchronized void show(Step step) {
    long now = System.nanoTime();
    if (terminal && !json) {
      if (barShown && step.name().equals(shown.name()) && now - shownAt < REDRAW.toNanos()) {
        return;
      }
      err.print("\r\u001b[K" + step.bar());
      err.flush();
      barShown = true;
    } else if (!isWorthALine(step, now)) {
      return;
    } else if (json) {
      Report.Builder line = line("progress", step.name());
      step.describe(line);
      err.println(Json.line(line.build()));
    } else {
      err.println(step.line());
    }
    shown = step;
    shownAt = now;
  }

  private boolean isWorthALine(Step step, long now) {
    long quiet = now - shownAt;
    if (!step.isRewrite()) {
      return !step.name().equals(shown.name()) && quiet > PATIENCE.toNanos();
    } else if (step.done() >= 1) {
      return shown.done() < 1 && Objects.equals(step.table(), shown.table());
    }
    long gap = Math.max(PATIENCE.toNanos(), Math.min(LONGEST_GAP.toNanos(), (now - start) / 10));
    return quiet > gap;
  }

  @Override
  public void notice(String message) {
    log("Note: " + message, line("note", message));
  }

  /** Shows text that is neither a result nor a warning, such as a plan to confirm. */
  public void say(String text) {
    log(text, line("note", text));
  }

  /** Shows an error, and returns its exit code. */
  public int fail(CadastreException error) {
    flush();
    String text = "Error: " + error.getMessage();
    Report.Builder line =
        line("error", error.getMessage()).put("kind", error.kind().name().toLowerCase(Locale.ROOT));
    if (System.getenv("CADASTRE_DEBUG") != null) {
      StringWriter trace = new StringWriter();
      error.printStackTrace(new PrintWriter(trace));
      text += "\n" + trace.toString().stripTrailing();
      line.put("trace", trace.toString());
    }
    log(text, line);
    return error.kind() == CadastreException.Kind.BAD_INPUT ? BAD_INPUT : FAILURE;
  }

  /** Says that a signal ended the run. It leaves the results alone, whose pipe may be full. */
  public void abort(String message) {
    log("Error: " + message, line("error", message).put("kind", "cancelled"));
  }

  public void flush() {
    out().flush();
  }

  public void stop() {
    stopped.countDown();
  }

  /** Waits, and says whether to go on: false once a signal has asked the process to stop. */
  public boolean pause(Duration time) {
    try {
      return !stopped.await(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private void logged(String text) {
    Matcher parts = LOGGED.matcher(text);
    log(
        text,
        parts.matches()
            ? line(parts.group(1).toLowerCase(Locale.ROOT), parts.group(2))
            : line("info", text));
  }

  private synchronized void log(String text, Report.Builder line) {
    clearBar();
    err.println(json ? Json.line(line.build()) : Visible.lines(text));
  }

  private static Report.Builder line(String level, String message) {
    return Report.builder()
        .put("time", Instant.now().toString())
        .put("level", level)
        .put("message", message);
  }

  private void clearBar() {
    if (barShown) {
      err.print("\r\u001b[K");
      err.flush();
      barShown = false;
    }
  }
}
