// swift-tools-version: 6.0
import PackageDescription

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
    ]
)
