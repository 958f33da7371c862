package dev.cadastre.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A loopback HTTP proxy that takes one request for each connection, and can fail it in several
 * ways.
 */
public final class Proxy implements AutoCloseable {
  public enum Fault {
    NONE,
    DROP,
    UNAVAILABLE,
    CUT_REPLY,
    LOSE_REPLY
  }

  public final List<String> requests = new CopyOnWriteArrayList<>();
  public final AtomicInteger faults = new AtomicInteger();
  public volatile Function<String, Fault> plan = request -> Fault.NONE;
  private final Map<Socket, String> waiting = new ConcurrentHashMap<>();
  private final ServerSocket socket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  public Proxy(int target) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = socket.accept();
            threads.submit(() -> serve(client, target));
          }
        });
  }

  public int port() {
    return socket.getLocalPort();
  }

  /** Takes no more requests, and waits until those under way have reached the server or failed. */
  public void drain() throws IOException, InterruptedException {
    socket.close();
    threads.shutdown();
    assertThat(threads.awaitTermination(1, TimeUnit.MINUTES))
        .as("still waiting: %s", waiting)
        .isTrue();
  }

  private Void serve(Socket client, int target) throws IOException {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
      InputStream in = new BufferedInputStream(client.getInputStream());
      waiting.put(client, "for a request");
      String head = head(in);
      waiting.put(client, "for the body of " + head);
      if (head.contains("100-continue")) {
        client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(UTF_8));
      }
      Matcher length = Pattern.compile("(?i)\ncontent-length: *(\\d+)").matcher(head);
      byte[] body = new byte[length.find() ? Integer.parseInt(length.group(1)) : 0];
      // The server would wait for the rest of a body whose sender was killed.
      new DataInputStream(in).readFully(body);
      requests.add(head);
      Fault fault = plan.apply(head);
      faults.addAndGet(fault == Fault.NONE ? 0 : 1);
      waiting.put(client, "for the reply to " + head);
      if (fault == Fault.UNAVAILABLE) {
        client
            .getOutputStream()
            .write(
                "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                    .getBytes(UTF_8));
      } else if (fault != Fault.DROP) {
        server
            .getOutputStream()
            .write(
                head.replaceAll("(?i)\r\n(connection|expect):[^\r]*", "")
                    .replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n")
                    .getBytes(UTF_8));
        server.getOutputStream().write(body);
        // SeaweedFS can leave a request unanswered. The client then meets a dropped connection, and
        // tries again.
        server.setSoTimeout(15_000);
        byte[] reply = server.getInputStream().readAllBytes();
        client
            .getOutputStream()
            .write(
                reply,
                0,
                fault == Fault.NONE
                    ? reply.length
                    : fault == Fault.CUT_REPLY ? reply.length - 5 : 0);
      }
      return null;
    } finally {
      waiting.remove(client);
    }
  }

  private static String head(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.length() < 4 || !head.substring(head.length() - 4).equals("\r\n\r\n")) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.append((char) next);
    }
    return head.toString();
  }

  @Override
  public void close() throws IOException {
    socket.close();
    threads.shutdownNow();
  }
}
