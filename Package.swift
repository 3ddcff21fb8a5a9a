// swift-tools-version: 6.0
import PackageDescription

// The fuzzer has no `main` and reaches into the library, so only scripts/fuzz can build it.
let fuzzer: Target = .executableTarget(
    name: "Fuzzer", dependencies: ["DocQuery", "CScan"], path: "Tests/DocQueryTests/Properties",
    swiftSettings: [.define("FUZZING"), .unsafeFlags(["-parse-as-library"])])
let tests: Target = .testTarget(name: "DocQueryTests", dependencies: ["DocQuery", "CScan"])

let package = Package(
    name: "docshell",
    platforms: [.macOS(.v15)],
    products: [
        .library(name: "DocQuery", targets: ["DocQuery"]),
        .executable(name: "docshell", targets: ["DocShell"]),
    ],
    targets: [
        .target(name: "CScan"),
        .target(name: "CSystem"),
        .target(name: "CCurl"),
        .systemLibrary(name: "CPCRE2"),
        .target(name: "Libc", dependencies: ["CSystem"]),
        .target(name: "DocQuery", dependencies: ["CScan", "CCurl", "CPCRE2", "Libc"]),
        .target(name: "CEditLine", linkerSettings: [.linkedLibrary("edit")]),
        .executableTarget(name: "DocShell", dependencies: ["DocQuery", "CEditLine", "Libc"]),
        Context.environment["DOCSHELL_FUZZ"] == nil ? tests : fuzzer,
    ]
)
