package warpkit.eclipse.driver;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Supplier;
import org.eclipse.core.resources.IFile;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.core.runtime.preferences.InstanceScope;
import org.eclipse.jface.viewers.StructuredSelection;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.StyledText;
import org.eclipse.swt.graphics.GC;
import org.eclipse.swt.graphics.Image;
import org.eclipse.swt.graphics.ImageData;
import org.eclipse.swt.graphics.ImageLoader;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Display;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Text;
import org.eclipse.swt.widgets.Tree;
import org.eclipse.swt.widgets.TreeItem;
import org.eclipse.ui.IStartup;
import org.eclipse.ui.IViewPart;
import org.eclipse.ui.IWorkbenchPage;
import org.eclipse.ui.PlatformUI;
import org.eclipse.ui.dialogs.PreferencesUtil;
import org.eclipse.ui.part.ISetSelectionTarget;

/** Uses the view in a running workbench as a person would, and ends it with the verdict. */
public final class Driver implements IStartup {
    private static final String VIEW = "warpkit.eclipse.occupancy";

    private Display display;
    private Shell shell;
    private IWorkbenchPage page;

    @Override
    public void earlyStartup() {
        display = PlatformUI.getWorkbench().getDisplay();
        display.asyncExec(() -> {
            int status = 1;
            try {
                drive();
                System.out.println("The Occupancy view passed.");
                status = 0;
            } catch (Exception | AssertionError e) {
                e.printStackTrace();
            }
            Runtime.getRuntime().halt(status);
        });
    }

    private static Control search(Control control, String name) {
        if (name.equals(control.getData("warpkit"))) {
            return control;
        }
        return control instanceof Composite group
                ? Arrays.stream(group.getChildren()).map(child -> search(child, name))
                        .filter(found -> found != null).findFirst().orElse(null)
                : null;
    }

    private <T extends Control> T find(Class<T> kind, String name) {
        return kind.cast(search(shell, name));
    }

    private void idle(int ms) throws InterruptedException {
        for (long end = System.currentTimeMillis() + ms; System.currentTimeMillis() < end;) {
            if (!display.readAndDispatch()) {
                Thread.sleep(10);
            }
        }
    }

    private void await(Supplier<String> shown, String... pieces) throws InterruptedException {
        for (int tries = 0; !Arrays.stream(pieces).allMatch(shown.get()::contains); tries++) {
            if (tries == 600) {
                throw new AssertionError(Arrays.toString(pieces) + " is not in:\n" + shown.get());
            }
            idle(100);
        }
    }

    private String parts() {
        StringBuilder text = new StringBuilder();
        for (TreeItem part : find(Tree.class, "parts").getItems()) {
            text.append("# ").append(part.getText()).append('\n');
            for (TreeItem row : part.getItems()) {
                text.append(row.getText(0)).append('=').append(row.getText(1)).append('\n');
            }
        }
        return text.toString();
    }

    private String advice() {
        return find(StyledText.class, "advice").getText();
    }

    private void type(String name, String text) {
        find(Text.class, name).setText(text);
    }

    private void choose(String name, String start) {
        Combo combo = find(Combo.class, name);
        combo.select(combo.indexOf(Arrays.stream(combo.getItems())
                .filter(item -> item.startsWith(start)).findFirst().orElseThrow()));
        combo.notifyListeners(SWT.Selection, new Event());
    }

    private ImageData picture(Control control) throws InterruptedException {
        idle(500);
        Image image = new Image(display, control.getSize().x, control.getSize().y);
        GC screen = new GC(display);
        screen.copyArea(image, control.toDisplay(0, 0).x, control.toDisplay(0, 0).y);
        screen.dispose();
        ImageData data = image.getImageData();
        image.dispose();
        return data;
    }

    private void load(IProject project, String name) throws Exception {
        IFile file = project.getFile(name);
        file.create(Files.newInputStream(Path.of(System.getProperty("samples"), name)), true, null);
        IViewPart explorer = page.showView("org.eclipse.ui.navigator.ProjectExplorer");
        idle(500);
        ((ISetSelectionTarget) explorer).selectReveal(new StructuredSelection(file));
        await(() -> "" + find(Control.class, "load").getToolTipText(), name);
        page.showView(VIEW);
        find(Control.class, "load").notifyListeners(SWT.Selection, new Event());
    }

    private void typeLaunches() throws InterruptedException {
        await(this::parts, "# Input", "# Limits of compute capability 9.0", "# Allocation per block",
                "# Blocks allowed", "# Occupancy", "# GPUs found", "Occupancy=100%");
        choose("cc", "1.0");
        type("threads", "128");
        type("regs", "12");
        await(this::parts, "Active blocks per SM=5\n", "Occupancy=83%", "Limited by=registers");
        byte[] curve = picture(find(Control.class, "curve")).data;
        type("threads", "100");
        type("regs", "20");
        await(this::advice, "warning: A block of 100 threads", "__launch_bounds__(100, 4)");
        if (Arrays.equals(curve, picture(find(Control.class, "curve")).data)) {
            throw new AssertionError("the curve did not follow the inputs");
        }
        type("regs", "\"many\"");
        await(this::advice, "error: --regs takes a whole number");
    }

    private void loadFiles() throws Exception {
        IProject project = ResourcesPlugin.getWorkspace().getRoot().getProject("kernels");
        project.create(null);
        project.open(null);
        find(Combo.class, "cc").setText("");
        load(project, "ptx.fatbin");
        await(this::advice, "only PTX");
        find(Combo.class, "cc").setText("8.0");
        load(project, "zstd.fatbin");
        await(find(Label.class, "status")::getText, "zstd.fatbin: 3 kernels");
        choose("kernel", "bounded");
        await(this::parts, "Threads per block=128\n", "Static shared memory=4000 B");
        choose("kernel", "demo::spills<32>");
        type("threads", "256");
        type("dynamic-smem", "48K");
        choose("curve-choice", "Occupancy against shared");
        await(this::advice, "warning: The kernel spills", "warning: Occupancy is 38%");
        find(Combo.class, "cc").setText("");
        load(project, "specialised.cubin");
        await(find(Label.class, "status")::getText, "specialised.cubin: 4 kernels");
        choose("kernel", "specialised");
        await(this::advice, "setmaxnreg (40 to 232");
        choose("kernel", "dynamic");
        await(this::parts, "Dynamic shared memory=not known", "Occupancy=12-100%");
    }

    private void drive() throws Exception {
        shell = PlatformUI.getWorkbench().getWorkbenchWindows()[0].getShell();
        page = PlatformUI.getWorkbench().getWorkbenchWindows()[0].getActivePage();
        shell.setBounds(display.getBounds());
        page.showView(VIEW);
        page.setEditorAreaVisible(false);
        typeLaunches();
        loadFiles();
        ImageLoader saver = new ImageLoader();
        saver.data = new ImageData[] {picture(shell)};
        saver.save(System.getProperty("screenshot"), SWT.IMAGE_PNG);

        var preferences = PreferencesUtil.createPreferenceDialogOn(shell, "warpkit.eclipse.preferences", null, null);
        await(() -> preferences.getSelectedPage().getClass().getName(), "warpkit.eclipse.Preferences");
        preferences.close();
        InstanceScope.INSTANCE.getNode("warpkit.eclipse").put("program", "/absent/warpkit");
        type("regs", "1");
        await(this::advice, "/absent/warpkit", "Preferences > warpkit");
    }
}
