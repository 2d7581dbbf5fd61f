package dev.cinnabar.lua.internal.jit;

import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Stat;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Writes the byte code of {@link Stat#run} for a new subclass, and loads that as a hidden class, which is collected like
 * any object. Objects that the code needs are static final fields, and so constants to the JIT. No text of a script gets
 * into the class. The class lies in this package, so what it uses of the nodes and the runtime must be public.
 */
final class Assembler {
    /** The JIT stops inlining into a method that is much larger. */
    private static final int MAX_CODE_BYTES = 3000;

    private static final String NAME = Assembler.class.getPackageName().replace('.', '/') + "/Translated";
    private static final String PARENT = Type.getInternalName(Stat.class);
    private static final Map<String, Method> METHODS = new ConcurrentHashMap<>();

    /** A variable of the method. */
    record Local(int index, boolean isDouble) {}

    static final Local FRAME = new Local(1, false);

    private final ClassWriter file = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    private final List<Object> constants = new ArrayList<>();
    private MethodVisitor code;
    private int localCount = 2;

    Assembler() {
        // Java 5 is the last version that needs no stack maps. The JVM verifies it all the same.
        file.visit(Opcodes.V1_5, Opcodes.ACC_FINAL, NAME, null, PARENT, null);
        String descriptor = Type.getMethodDescriptor(Type.getType(Object.class), Type.getType(Frame.class));
        code = file.visitMethod(Opcodes.ACC_PUBLIC, "run", descriptor, null, null);
    }

    /** Whether the code is too large to be of use. */
    boolean isFull() {
        Label here = new Label();
        place(here);
        return here.getOffset() > MAX_CODE_BYTES;
    }

    void op(int opcode) {
        code.visitInsn(opcode);
    }

    void pushInt(int value) {
        code.visitLdcInsn(value);
    }

    void pushDouble(double value) {
        code.visitLdcInsn(value);
    }

    void push(@Nullable Object constant) {
        if (constant == null) {
            op(Opcodes.ACONST_NULL);
        } else {
            constants.add(constant);
            accessConstant(Opcodes.GETSTATIC, constants.size() - 1);
        }
    }

    /** Moves the top of the stack to a new variable. */
    Local store(boolean isDouble) {
        Local local = new Local(localCount, isDouble);
        localCount += isDouble ? 2 : 1;
        code.visitVarInsn(isDouble ? Opcodes.DSTORE : Opcodes.ASTORE, local.index());
        return local;
    }

    /** Writes code whose variables are not needed afterwards. */
    void scope(Runnable part) {
        int before = localCount;
        part.run();
        localCount = before;
    }

    void load(Local local) {
        code.visitVarInsn(local.isDouble() ? Opcodes.DLOAD : Opcodes.ALOAD, local.index());
    }

    void newArray(int length) {
        pushInt(length);
        code.visitTypeInsn(Opcodes.ANEWARRAY, Type.getInternalName(Object.class));
    }

    void instanceOf(Class<?> type) {
        code.visitTypeInsn(Opcodes.INSTANCEOF, Type.getInternalName(type));
    }

    void cast(Class<?> type) {
        code.visitTypeInsn(Opcodes.CHECKCAST, Type.getInternalName(type));
    }

    void getField(Class<?> owner, String name, Class<?> type) {
        code.visitFieldInsn(Opcodes.GETFIELD, Type.getInternalName(owner), name, Type.getDescriptor(type));
    }

    /** Calls the one method of that name which the class declares. */
    void call(Class<?> owner, String name) {
        Method method = METHODS.computeIfAbsent(
                owner.getName() + '.' + name,
                key -> Arrays.stream(owner.getDeclaredMethods())
                        .filter(candidate -> candidate.getName().equals(name) && !candidate.isBridge())
                        .reduce((one, other) -> {
                            throw new IllegalArgumentException(key + " is overloaded");
                        })
                        .orElseThrow());
        assert Modifier.isPublic(method.getModifiers()) || owner == Assembler.class : method;
        int opcode = Modifier.isStatic(method.getModifiers()) ? Opcodes.INVOKESTATIC : Opcodes.INVOKEVIRTUAL;
        code.visitMethodInsn(opcode, Type.getInternalName(owner), name, Type.getMethodDescriptor(method), false);
    }

    void jump(int opcode, Label target) {
        code.visitJumpInsn(opcode, target);
    }

    void place(Label label) {
        code.visitLabel(label);
    }

    /** Loads the class, and returns its instance. */
    Stat finish() {
        code.visitMaxs(0, 0);
        writeConstructor();
        writeInitializer();
        try {
            return (Stat) MethodHandles.lookup()
                    .defineHiddenClassWithClassData(file.toByteArray(), constants.toArray(), true)
                    .lookupClass()
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new IllegalStateException("cannot load a translated script", e);
        }
    }

    private void writeConstructor() {
        code = file.visitMethod(0, "<init>", "()V", null, null);
        load(new Local(0, false));
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, PARENT, "<init>", "()V", false);
        op(Opcodes.RETURN);
        code.visitMaxs(0, 0);
    }

    private void writeInitializer() {
        code = file.visitMethod(Opcodes.ACC_STATIC, "<clinit>", "()V", null, null);
        String descriptor = Type.getMethodDescriptor(Type.getType(MethodHandles.Lookup.class));
        code.visitMethodInsn(
                Opcodes.INVOKESTATIC, Type.getInternalName(MethodHandles.class), "lookup", descriptor, false);
        call(Assembler.class, "constantsOf");
        for (int i = 0; i < constants.size(); i++) {
            Class<?> type = typeOfConstant(i);
            file.visitField(Opcodes.ACC_STATIC | Opcodes.ACC_FINAL, "c" + i, Type.getDescriptor(type), null, null);
            op(Opcodes.DUP);
            pushInt(i);
            op(Opcodes.AALOAD);
            cast(type);
            accessConstant(Opcodes.PUTSTATIC, i);
        }
        op(Opcodes.RETURN);
        code.visitMaxs(0, 0);
    }

    /** The new class calls this as it is initialized. */
    static Object[] constantsOf(MethodHandles.Lookup translated) throws IllegalAccessException {
        return MethodHandles.classData(translated, "_", Object[].class);
    }

    private void accessConstant(int opcode, int index) {
        code.visitFieldInsn(opcode, NAME, "c" + index, Type.getDescriptor(typeOfConstant(index)));
    }

    /** The nearest class that the new one may name. The JIT knows a constant's exact class all the same. */
    private Class<?> typeOfConstant(int index) {
        Class<?> type = constants.get(index).getClass();
        while (!Modifier.isPublic(type.getModifiers())) {
            type = type.getSuperclass();
        }
        return type;
    }
}
