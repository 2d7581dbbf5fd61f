/**
 * A sandboxed Lua 5.1 that behaves like the one in Valkey. Start with {@link dev.cinnabar.lua.LuaState}.
 *
 * <p>What a host uses for each task:
 *
 * <ul>
 *   <li>Keep scripts from changing tables: {@code LuaTable.freeze} (recursive) or {@code setReadOnly}; the host's
 *       {@code put} still works
 *   <li>Pass new arguments to a compiled script: {@code globals.put(name, LuaTable.wrap(items))}
 *   <li>Fail on an unknown global: a metatable whose {@code __index} is a host function that throws
 *       {@code caller.error(...)}
 *   <li>Give a chunk its own globals: {@code compile(source, name, environment)}
 *   <li>Hide {@code getfenv}, {@code setfenv} and {@code newproxy}, as Valkey does:
 *       {@code globals.putField(name, null)}
 *   <li>Learn where a script is, or where it failed: {@code chunkName()} and {@code line()} of {@code LuaFrame} and
 *       {@code LuaError}
 *   <li>Raise a table as an error: {@code throw caller.raise(table)}
 *   <li>Make {@code pcall} return an error table's message, as Valkey does: {@code setPcallErrorFilter}
 *   <li>Stop a busy script: {@code setInterruptHook}, throwing {@code caller.abort(value)}, which nothing in Lua can
 *       catch
 *   <li>Bound memory: {@code setMemoryLimit}, and {@code setHeap} to say yourself whether the heap has room; a host
 *       function charges large results with {@code caller.allocate}
 * </ul>
 *
 * <p>Garbage does not count towards the memory limit: when allocations add up to it, the interpreter measures what the
 * script can still reach, including suspended coroutines. Sizes are estimates, and a script can exceed the limit by an
 * eighth between two measurements. Without {@code setHeap}, a script that allocates heavily also fails when the JVM's
 * heap is more than seven eighths full after a collection. The limit on nested calls includes those that wait for a
 * running coroutine.
 *
 * <p>Source compiles to a tree of specialised nodes. Local variables are slots that hold numbers unboxed, and a
 * captured variable is boxed only if it is assigned to. Lookups by a constant name remember their place in the table.
 *
 * <p>Hot code. After 100,000 runs, the body of a loop, a function or a script becomes a hidden JVM class. That class
 * only replaces the walk from node to node: it calls the same methods of the same nodes, which the JIT compiler can
 * then inline. It holds no text of the script. A state has at most 2,000 such classes at a time; further code stays a
 * tree.
 *
 * <p>Coroutines use no threads. A function that a coroutine calls is compiled a second time, with each call as a
 * statement of its own. A yield returns through the running statements, each of which notes what it has left to do. As
 * in Valkey, a yield cannot cross {@code pcall}, a metamethod or an iterator.
 *
 * <p>These details differ from the Lua in Redis and Valkey:
 *
 * <ul>
 *   <li>Where Valkey takes quadratic time, the order of {@code pairs} or of equal items after {@code table.sort} can
 *       differ. That is so for a table in which more than 32 keys collide, for one of more than 64 entries that has
 *       been rebuilt 64 times because keys come and go, and for a list that defeats quicksort. Each of these takes O(n
 *       log n) here.
 *   <li>There is no Lua byte code. {@code string.dump} returns only a header, which {@code loadstring} refuses.
 *   <li>{@code os.clock} is the time since the state was made, not processor time.
 *   <li>Strings compare byte by byte, as under the C locale.
 *   <li>Where C leaves a result to the processor (casts of out-of-range numbers, fused multiplication in {@code %}), it
 *       follows x86-64. The sign of a NaN and the last bit of functions such as {@code math.sin} may differ.
 *   <li>The constants {@code 0} and {@code -0} stay distinct, where Lua 5.1 keeps whichever a function has first.
 *       {@code %#g} keeps its zeros when rounding adds a digit, where glibc drops them.
 *   <li>{@code struct.size} refuses unknown options. {@code cmsgpack} has no {@code _COPYRIGHT} or
 *       {@code _DESCRIPTION}.
 * </ul>
 */
@NullMarked
package dev.cinnabar.lua;

import org.jspecify.annotations.NullMarked;
