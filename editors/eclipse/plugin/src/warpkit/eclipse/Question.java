package warpkit.eclipse;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.IStatus;
import org.eclipse.core.runtime.Status;
import org.eclipse.core.runtime.jobs.Job;
import org.eclipse.swt.widgets.Display;

/**
 * One run of {@code warpkit occupancy}, off the UI thread. Its answer or its problem is handed over
 * on the UI thread, unless it has been withdrawn.
 */
final class Question extends Job {
    private final List<String> command =
            new ArrayList<>(List.of(Preferences.program(), "occupancy", "--json"));
    private final Display display = Display.getCurrent();
    private final Consumer<Json> onAnswer;
    private final Consumer<String> onProblem;
    private boolean withdrawn;

    Question(List<String> arguments, Consumer<Json> onAnswer, Consumer<String> onProblem) {
        super("warpkit occupancy");
        command.addAll(arguments);
        this.onAnswer = onAnswer;
        this.onProblem = onProblem;
    }

    /** Takes null. */
    static void withdraw(Question question) {
        if (question != null) {
            question.withdrawn = true;
            question.cancel();
        }
    }

    private static CompletableFuture<String> drain(InputStream stream) {
        return CompletableFuture.supplyAsync(() -> {
            try (stream) {
                return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }, task -> new Thread(task).start());
    }

    private <T> void deliver(Consumer<T> receiver, T value) {
        if (!display.isDisposed()) {
            display.asyncExec(() -> {
                if (!withdrawn) {
                    receiver.accept(value);
                }
            });
        }
    }

    @Override
    protected IStatus run(IProgressMonitor monitor) {
        try {
            Process process = new ProcessBuilder(command).start();
            process.getOutputStream().close();
            CompletableFuture<String> output = drain(process.getInputStream());
            CompletableFuture<String> messages = drain(process.getErrorStream());
            while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
                if (monitor.isCanceled()) {
                    process.destroy();
                    deliver(onProblem, "Cancelled.");
                    return Status.CANCEL_STATUS;
                }
            }
            if (process.exitValue() == 0) {
                deliver(onAnswer, Json.parse(output.join()));
            } else {
                deliver(onProblem, messages.join().replaceAll("^warpkit: |\nSee: .*", "").strip());
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            deliver(onProblem, "No answer from " + command.get(0) + " (" + e.getMessage()
                    + "). Set its path in Preferences > warpkit.");
        }
        return Status.OK_STATUS;
    }
}
