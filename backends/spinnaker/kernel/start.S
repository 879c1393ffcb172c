@ The exception vectors and the stacks. The firmware jumps to address 0 with the application's id in r0.
        .syntax unified
        .arm
        .section .vectors, "ax"
        .global vectors

        .equ    stack_top, 0x00410000
        .equ    masked, 0xC0
        .equ    fiq_mode, 0x11
        .equ    irq_mode, 0x12
        .equ    supervisor_mode, 0x13

vectors:
        b       reset
        b       fault                   @ undefined instruction
        b       fault                   @ software interrupt
        b       fault                   @ prefetch abort
        b       fault                   @ data abort
        b       fault
        ldr     pc, [pc, #-0xFF0]       @ IRQ: the handler that the interrupt controller names
        b       on_packet_or_monitor    @ FIQ

reset:
        ldr     r1, =0x1F7E             @ both tightly coupled memories on, and vectors at 0
        mcr     p15, 0, r1, c1, c0, 0
        msr     cpsr_c, #(masked | fiq_mode)
        ldr     sp, =stack_top
        msr     cpsr_c, #(masked | irq_mode)
        ldr     sp, =(stack_top - 128)
        msr     cpsr_c, #(masked | supervisor_mode)
        ldr     sp, =(stack_top - 896)
        b       kernel_main

fault:
        ldr     sp, =stack_top
        b       kernel_fault
