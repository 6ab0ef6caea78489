package warpkit.eclipse;

import org.eclipse.core.runtime.preferences.InstanceScope;
import org.eclipse.jface.preference.FieldEditorPreferencePage;
import org.eclipse.jface.preference.IPreferenceStore;
import org.eclipse.jface.preference.StringFieldEditor;
import org.eclipse.ui.IWorkbench;
import org.eclipse.ui.IWorkbenchPreferencePage;
import org.eclipse.ui.preferences.ScopedPreferenceStore;

/** Where warpkit is. This is the user's setting, and no project can change it. */
public final class Preferences extends FieldEditorPreferencePage
        implements IWorkbenchPreferencePage {
    private static final String PROGRAM = "program";

    public Preferences() {
        super(GRID);
    }

    private static IPreferenceStore store() {
        IPreferenceStore store = new ScopedPreferenceStore(InstanceScope.INSTANCE, "warpkit.eclipse");
        store.setDefault(PROGRAM, "warpkit");
        return store;
    }

    static String program() {
        return store().getString(PROGRAM);
    }

    @Override
    public void init(IWorkbench workbench) {
        setPreferenceStore(store());
    }

    @Override
    protected void createFieldEditors() {
        addField(new StringFieldEditor(PROGRAM, "The warpkit &command:", getFieldEditorParent()));
    }
}
