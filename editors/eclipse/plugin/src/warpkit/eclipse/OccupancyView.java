package warpkit.eclipse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.eclipse.core.resources.IFile;
import org.eclipse.core.resources.IResource;
import org.eclipse.core.runtime.Adapters;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.viewers.ISelection;
import org.eclipse.jface.viewers.IStructuredSelection;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import org.eclipse.ui.IEditorPart;
import org.eclipse.ui.ISelectionListener;
import org.eclipse.ui.IWorkbenchPart;
import org.eclipse.ui.part.ViewPart;

/** The inputs of a launch, and warpkit's report on them, which follows every change. */
public final class OccupancyView extends ViewPart implements ISelectionListener {
    /** option is warpkit's; loaded gives a loaded kernel's value, or is null. */
    private record Input(String option, String label, String initial, Function<Json, String> loaded) {}

    private static final List<Input> INPUTS = List.of(
            new Input("threads", "Threads per block", "256", OccupancyView::threadsOf),
            new Input("regs", "Registers", "32", field("registers")),
            new Input("smem", "Static shared (B)", "0", field("shared")),
            new Input("dynamic-smem", "Dynamic shared (B)", "0", OccupancyView::dynamicOf),
            new Input("barriers", "Barriers", "", field("barriers")),
            new Input("max-threads", "Launch bound", "", field("max_threads")),
            new Input("setmaxnreg", "setmaxnreg", "", OccupancyView::setmaxnregOf),
            new Input("carveout", "Carve-out (%)", "", null),
            new Input("grid", "Blocks in the grid", "", field("grid")),
            new Input("sms", "SMs", "", null));
    private static final int TYPING_PAUSE_MS = 120;

    /** A drop-down list becomes slow to fill well before a large library's count. */
    private static final int MOST_KERNELS = 1000;

    private final Map<Input, Text> fields = new LinkedHashMap<>();
    private Combo capability;
    private Button load;
    private Combo kernelChoice;
    private Label status;
    private ReportPane pane;

    private IFile selected;
    private List<Json> kernels = List.of();
    private Question asking;
    private Question loading;

    private static Function<Json, String> field(String name) {
        return kernel -> kernel.get(name).text();
    }

    /** A size that warpkit assumed is left to it, so that the report goes on saying so. */
    private static String threadsOf(Json kernel) {
        return kernel.get("threads_from").text().equals("best") ? "" : kernel.get("threads").text();
    }

    private static String dynamicOf(Json kernel) {
        return kernel.get("dynamic_shared_from").text().equals("unknown")
                ? "unknown"
                : kernel.get("dynamic_shared").text();
    }

    private static String setmaxnregOf(Json kernel) {
        Json counts = kernel.get("setmaxnreg");
        return counts.value() == null
                ? "unknown"
                : counts.items().stream().map(Json::text).collect(Collectors.joining(","));
    }

    private static String titleOf(Json kernel) {
        String line = kernel.get("launch_line").text();
        return String.format("%.150s on %s%s", kernel.get("short_name").text(), kernel.get("cc").text(),
                line.isEmpty() ? "" : ", launch at line " + line);
    }

    /** Gives a control the name by which a test finds it. */
    static <T extends Control> T named(String name, T control) {
        control.setData("warpkit", name);
        return control;
    }

    private void createFileRow(Composite parent) {
        Composite row = new Composite(parent, SWT.NONE);
        GridDataFactory.fillDefaults().applyTo(row);
        GridLayoutFactory.fillDefaults().numColumns(3).applyTo(row);
        load = named("load", new Button(row, SWT.PUSH));
        load.setText("&Load selected file");
        load.setEnabled(false);
        load.addListener(SWT.Selection, event -> loadSelected());
        kernelChoice = named("kernel", new Combo(row, SWT.READ_ONLY));
        kernelChoice.addListener(SWT.Selection, event -> takeKernel());
        status = named("status", new Label(row, SWT.NONE));
        for (Control control : List.of(kernelChoice, status)) {
            GridDataFactory.fillDefaults().align(SWT.FILL, SWT.CENTER).grab(true, false)
                    .hint(100, SWT.DEFAULT).applyTo(control);
        }
    }

    private void createInputs(Composite parent) {
        Composite grid = new Composite(parent, SWT.NONE);
        GridDataFactory.fillDefaults().applyTo(grid);
        GridLayoutFactory.fillDefaults().numColumns(8).applyTo(grid);
        GridDataFactory cell = GridDataFactory.fillDefaults().grab(true, false).hint(50, SWT.DEFAULT);
        new Label(grid, SWT.NONE).setText("Capability");
        capability = named("cc", new Combo(grid, SWT.DROP_DOWN));
        capability.setText("9.0");
        capability.setToolTipText("Such as 8.6 or A100; leave it empty for the GPU of this machine");
        capability.addModifyListener(event -> ask());
        cell.copy().hint(90, SWT.DEFAULT).applyTo(capability);
        for (Input input : INPUTS) {
            new Label(grid, SWT.NONE).setText(input.label());
            Text field = named(input.option(), new Text(grid, SWT.BORDER));
            field.setText(input.initial());
            field.addModifyListener(event -> ask());
            cell.applyTo(field);
            fields.put(input, field);
        }
    }

    @Override
    public void createPartControl(Composite parent) {
        GridLayoutFactory.swtDefaults().applyTo(parent);
        createFileRow(parent);
        createInputs(parent);
        pane = new ReportPane(parent);
        getSite().getPage().addSelectionListener(this);
        selectionChanged(getSite().getPage().getActiveEditor(), null);
        selectionChanged(null, getSite().getPage().getSelection());
        ask();
    }

    @Override
    public void selectionChanged(IWorkbenchPart part, ISelection selection) {
        Object thing = part instanceof IEditorPart editor ? editor.getEditorInput()
                : selection instanceof IStructuredSelection list ? list.getFirstElement() : null;
        if (Adapters.adapt(thing, IResource.class) instanceof IFile file && file.getLocation() != null) {
            selected = file;
            load.setEnabled(true);
            load.setToolTipText(file.getFullPath().toString());
        }
    }

    private static void addOption(List<String> arguments, String option, String value) {
        if (!value.isBlank()) {
            arguments.add("--" + option + "=" + value.strip());
        }
    }

    private Json chosenKernel() {
        int index = kernelChoice.getSelectionIndex();
        return index < 0 ? new Json(null) : kernels.get(index);
    }

    private void ask() {
        List<String> arguments = new ArrayList<>(List.of("--details", "--curves", "--gpus"));
        if (fields.get(INPUTS.get(2)).getText().isBlank()) {
            arguments.add("--smem=0");
        }
        if (chosenKernel().get("warpgroups").text().equals("true")) {
            arguments.add("--warpgroups");
        }
        addOption(arguments, "cc", capability.getText());
        fields.forEach((input, field) -> addOption(arguments, input.option(), field.getText()));
        Question.withdraw(asking);
        asking = new Question(arguments, report -> {
            if (capability.getItemCount() == 0) {
                report.get("known_cc").items().forEach(cc -> capability.add(cc.text(), 0));
            }
            pane.show(report, chosenKernel());
        }, pane::showProblem);
        asking.schedule(TYPING_PAUSE_MS);
    }

    private void setStatus(String text) {
        status.setText(text.replace("&", "&&").replace('\n', ' '));
        status.setToolTipText(text.replace("&", "&&"));
    }

    private void loadSelected() {
        String name = selected.getName();
        List<String> arguments = new ArrayList<>(List.of(selected.getLocation().toOSString()));
        addOption(arguments, "cc", capability.getText());
        setStatus("Loading " + name + "...");
        Question.withdraw(loading);
        loading = new Question(arguments, report -> listKernels(name, report), problem -> {
            setStatus(name + " was not loaded");
            pane.showProblem(problem);
        });
        loading.schedule();
    }

    private void listKernels(String fileName, Json report) {
        List<Json> all = report.get("kernels").items();
        kernels = all.subList(0, Math.min(all.size(), MOST_KERNELS));
        kernelChoice.setItems(kernels.stream().map(OccupancyView::titleOf).toArray(String[]::new));
        StringBuilder text = new StringBuilder(fileName + ": " + kernels.size());
        text.append(all.size() > kernels.size() ? " of " + all.size() : "");
        text.append(all.size() == 1 ? " kernel" : " kernels");
        report.get("notes").items().forEach(note -> text.append(";\n").append(note.text()));
        setStatus(text.toString());
        kernelChoice.select(0);
        takeKernel();
    }

    private void takeKernel() {
        Json kernel = chosenKernel();
        capability.setText(kernel.get("cc").text());
        fields.forEach((input, field) -> {
            if (input.loaded() != null) {
                field.setText(input.loaded().apply(kernel));
            }
        });
    }

    @Override
    public void setFocus() {
        fields.get(INPUTS.get(0)).setFocus();
    }

    @Override
    public void dispose() {
        getSite().getPage().removeSelectionListener(this);
        Question.withdraw(asking);
        Question.withdraw(loading);
        super.dispose();
    }
}
