package dev.cadastre.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.Report;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Results go to standard output; progress, notices and errors go to standard error. */
public final class Console implements Listener {
  /** The exit codes. */
  public static final int FAILURE = 1;

  public static final int BAD_INPUT = 2;

  private static final int BAR = 20;

  /** Where output is no terminal, a step is only worth a line once the run has taken this long. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final InputStream in;
  private final PrintWriter out;
  private final PrintWriter err;
  private final long start = System.nanoTime();
  private final CountDownLatch stopped = new CountDownLatch(1);
  private String lastStep = "";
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

  public InputStream in() {
    return in;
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
    return isInteractive()
        && "yes".equalsIgnoreCase(requireNonNull(System.console()).readLine(question));
  }

  /** The log's lines would run into the progress bar. */
  public synchronized void hideBar() {
    terminal = false;
  }

  /** Makes every message a line of JSON, for a log collector. */
  public synchronized void logAsJson() {
    json = true;
  }

  @Override
  public synchronized void progress(String step, double done) {
    if (terminal && !json) {
      int filled = (int) Math.round(BAR * Math.min(1, done));
      err.print(
          "\r\u001b[K["
              + "#".repeat(filled)
              + " ".repeat(BAR - filled)
              + "] "
              + step.substring(0, Math.min(step.length(), 55)));
      err.flush();
      barShown = true;
    } else if (!json && !step.equals(lastStep) && System.nanoTime() - start > PATIENCE.toNanos()) {
      err.println(step + "...");
    }
    lastStep = step;
  }

  @Override
  public void notice(String message) {
    log("Note", message);
  }

  /** Shows an error, and returns its exit code. */
  public int fail(CadastreException error) {
    flush();
    log("Error", error.getMessage());
    if (System.getenv("CADASTRE_DEBUG") != null) {
      error.printStackTrace(err);
    }
    return error.kind() == CadastreException.Kind.BAD_INPUT ? BAD_INPUT : FAILURE;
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

  private synchronized void log(String level, String message) {
    clearBar();
    err.println(
        json
            ? Json.of(
                Report.builder()
                    .put("time", Instant.now().toString())
                    .put("level", level.toLowerCase(Locale.ROOT))
                    .put("message", message)
                    .build())
            : level + ": " + message);
  }

  private void clearBar() {
    if (barShown) {
      err.print("\r\u001b[K");
      err.flush();
      barShown = false;
    }
  }
}
