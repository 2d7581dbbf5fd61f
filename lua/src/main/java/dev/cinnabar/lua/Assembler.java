package dev.cinnabar.lua;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Writes the byte code of {@link Stat#run} for a new subclass, and loads that as a hidden class, which is collected like
 * any object. Objects that the code needs are static final fields, and so constants to the JIT. No text of a script gets
 * into the class.
 */
final class Assembler {
    static final int NULL = 0x01;
    static final int LOAD_DOUBLE_ITEM = 0x31;
    static final int LOAD_ITEM = 0x32;
    static final int STORE_DOUBLE_ITEM = 0x52;
    static final int STORE_ITEM = 0x53;
    static final int POP = 0x57;
    static final int DUP = 0x59;
    static final int XOR = 0x82;
    static final int IF_FALSE = 0x99;
    static final int IF_TRUE = 0x9a;
    static final int GOTO = 0xa7;
    static final int RETURN = 0xb0;
    static final int IF_NULL = 0xc6;
    static final int IF_NOT_NULL = 0xc7;

    private static final int LDC_W = 0x13;
    private static final int LDC2_W = 0x14;
    private static final int DLOAD = 0x18;
    private static final int ALOAD = 0x19;
    private static final int DSTORE = 0x39;
    private static final int ASTORE = 0x3a;
    private static final int RETURN_VOID = 0xb1;
    private static final int GETSTATIC = 0xb2;
    private static final int PUTSTATIC = 0xb3;
    private static final int GETFIELD = 0xb4;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESPECIAL = 0xb7;
    private static final int INVOKESTATIC = 0xb8;
    private static final int ANEWARRAY = 0xbd;
    private static final int CHECKCAST = 0xc0;
    private static final int INSTANCEOF = 0xc1;
    private static final int WIDE = 0xc4;

    private static final int UTF8 = 1;
    private static final int INTEGER = 3;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int NAME_AND_TYPE = 12;

    /** The last version that needs no stack maps. The JVM verifies it all the same. */
    private static final int JAVA_5 = 49;
    /** The JIT stops inlining into a method that is much larger. */
    private static final int MAX_CODE_BYTES = 3000;

    private static final String NAME = Assembler.class.getPackageName() + ".Translated";
    private static final Map<String, Method> METHODS = new ConcurrentHashMap<>();

    /** A variable of the method. */
    record Local(int index, boolean isDouble) {}

    /** The places of the jumps that lead forward to one point. */
    static final class Label {
        private final List<Integer> jumps = new ArrayList<>();
    }

    static final Local FRAME = new Local(1, false);

    private final Map<ByteBuffer, Integer> poolIndexes = new HashMap<>();
    private final Output pool = new Output();
    private final List<Object> constants = new ArrayList<>();
    private Output code = new Output();
    private int poolCount = 1;
    private int localCount = 2;
    private int maxLocals = 2;

    /** Whether the code is too large to be of use. */
    boolean isFull() {
        return code.size > MAX_CODE_BYTES;
    }

    void op(int opcode) {
        code.put(1, opcode);
    }

    private void op(int opcode, int operand) {
        code.put(1, opcode).put(2, operand);
    }

    void pushInt(int value) {
        op(LDC_W, entry(new Output().put(1, INTEGER).put(4, value)));
    }

    void pushDouble(double value) {
        op(LDC2_W, entry(new Output().put(1, DOUBLE).put(8, Double.doubleToRawLongBits(value))));
    }

    void push(@Nullable Object constant) {
        if (constant == null) {
            op(NULL);
        } else {
            constants.add(constant);
            op(GETSTATIC, constantField(constants.size() - 1));
        }
    }

    /** Moves the top of the stack to a new variable. */
    Local store(boolean isDouble) {
        Local local = new Local(localCount, isDouble);
        localCount += isDouble ? 2 : 1;
        maxLocals = Math.max(maxLocals, localCount);
        op(WIDE);
        op(isDouble ? DSTORE : ASTORE, local.index());
        return local;
    }

    /** Writes code whose variables are not needed afterwards. */
    void scope(Runnable part) {
        int before = localCount;
        part.run();
        localCount = before;
    }

    void load(Local local) {
        int opcode = local.isDouble() ? DLOAD : ALOAD;
        if (local.index() < 256) {
            code.put(1, opcode).put(1, local.index());
        } else {
            op(WIDE);
            op(opcode, local.index());
        }
    }

    void newArray(int length) {
        pushInt(length);
        op(ANEWARRAY, type(Object.class.getName()));
    }

    void instanceOf(Class<?> type) {
        op(INSTANCEOF, type(type.getName()));
    }

    void cast(Class<?> type) {
        op(CHECKCAST, type(type.getName()));
    }

    void getField(Class<?> owner, String name, Class<?> type) {
        op(GETFIELD, member(FIELD, owner.getName(), name, type.descriptorString()));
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
        String descriptor = MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .descriptorString();
        op(
                Modifier.isStatic(method.getModifiers()) ? INVOKESTATIC : INVOKEVIRTUAL,
                member(METHOD, owner.getName(), name, descriptor));
    }

    void jump(int opcode, Label target) {
        target.jumps.add(code.size);
        op(opcode, 0);
    }

    void place(Label label) {
        for (int jump : label.jumps) {
            ByteBuffer.wrap(code.bytes).putShort(jump + 1, (short) (code.size - jump));
        }
    }

    /** Loads the class, and returns its instance. */
    Stat finish(int maxStack) {
        Output members = new Output().put(2, constants.size());
        for (int i = 0; i < constants.size(); i++) {
            members.put(2, Modifier.STATIC | Modifier.FINAL).put(2, text("c" + i));
            members.put(2, text(constants.get(i).getClass().descriptorString())).put(2, 0);
        }
        members.put(2, 3);
        endMethod(members, 0, "run", MethodType.methodType(Object.class, LuaFrame.class), maxStack);
        load(new Local(0, false));
        op(INVOKESPECIAL, member(METHOD, Stat.class.getName(), "<init>", "()V"));
        op(RETURN_VOID);
        endMethod(members, 0, "<init>", MethodType.methodType(void.class), 1);
        initializeConstants();
        endMethod(members, Modifier.STATIC, "<clinit>", MethodType.methodType(void.class), 3);

        Output head = new Output().put(2, Modifier.FINAL).put(2, type(NAME));
        head.put(2, type(Stat.class.getName())).put(2, 0);
        Output file = new Output().put(4, 0xcafebabe).put(4, JAVA_5).put(2, poolCount);
        file.put(pool.toArray()).put(head.toArray()).put(members.toArray()).put(2, 0);
        try {
            return (Stat) MethodHandles.lookup()
                    .defineHiddenClassWithClassData(file.toArray(), constants.toArray(), true)
                    .lookupClass()
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot load a translated script", e);
        }
    }

    private void initializeConstants() {
        op(
                INVOKESTATIC,
                member(
                        METHOD,
                        MethodHandles.class.getName(),
                        "lookup",
                        MethodType.methodType(MethodHandles.Lookup.class).descriptorString()));
        call(Assembler.class, "constantsOf");
        for (int i = 0; i < constants.size(); i++) {
            op(DUP);
            pushInt(i);
            op(LOAD_ITEM);
            cast(constants.get(i).getClass());
            op(PUTSTATIC, constantField(i));
        }
        op(RETURN_VOID);
    }

    /** The new class calls this as it is initialized. */
    static Object[] constantsOf(MethodHandles.Lookup translated) throws IllegalAccessException {
        return MethodHandles.classData(translated, "_", Object[].class);
    }

    private void endMethod(Output out, int modifiers, String name, MethodType type, int maxStack) {
        out.put(2, modifiers).put(2, text(name)).put(2, text(type.descriptorString()));
        out.put(2, 1).put(2, text("Code")).put(4, 12L + code.size);
        out.put(2, maxStack).put(2, maxLocals).put(4, code.size).put(code.toArray());
        out.put(2, 0).put(2, 0); // no exception handlers, no attributes
        code = new Output();
    }

    private int constantField(int index) {
        return member(FIELD, NAME, "c" + index, constants.get(index).getClass().descriptorString());
    }

    private int member(int tag, String owner, String name, String descriptor) {
        int nameAndType =
                entry(new Output().put(1, NAME_AND_TYPE).put(2, text(name)).put(2, text(descriptor)));
        return entry(new Output().put(1, tag).put(2, type(owner)).put(2, nameAndType));
    }

    private int type(String name) {
        return entry(new Output().put(1, CLASS).put(2, text(name.replace('.', '/'))));
    }

    private int text(String ascii) {
        return entry(new Output().put(1, UTF8).put(2, ascii.length()).put(ascii.getBytes(StandardCharsets.US_ASCII)));
    }

    /** The index of an entry in the constant pool, in which a double takes two. */
    private int entry(Output entry) {
        byte[] bytes = entry.toArray();
        Integer known = poolIndexes.putIfAbsent(ByteBuffer.wrap(bytes), poolCount);
        if (known != null) {
            return known;
        }
        int index = poolCount;
        poolCount += bytes[0] == DOUBLE ? 2 : 1;
        pool.put(bytes);
        return index;
    }

    /** Big-endian bytes that can be patched afterwards. */
    private static final class Output {
        private byte[] bytes = new byte[16];
        private int size;

        Output put(int width, long value) {
            for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
                if (size == bytes.length) {
                    bytes = Arrays.copyOf(bytes, 2 * size);
                }
                bytes[size++] = (byte) (value >> shift);
            }
            return this;
        }

        Output put(byte[] more) {
            for (byte value : more) {
                put(1, value);
            }
            return this;
        }

        byte[] toArray() {
            return Arrays.copyOf(bytes, size);
        }
    }
}
