import DocQuery
import Foundation

// Runs the statements in the first argument, and prints the value of the second, or an error's message, in a JSON list.
var options = DocumentStore.Options()
options.keepsUndoHistory = true
let store = try DocumentStore(folder: URL(filePath: "."), options: options)
do {
    try await store.run(CommandLine.arguments[1])
    print(try await store.value(of: "string([(\(CommandLine.arguments[2]))])", as: String.self))
} catch let error as StoreError {
    print(String(decoding: try JSONEncoder().encode([error.message]), as: UTF8.self))
}
